#include <lazuli/codegen/plan/chain.hpp>

#include <algorithm>
#include <limits>

namespace lazuli::detail {
namespace {

bool is_diagonal(std::span<const Link> factors) {
  return std::ranges::count(factors, Structure::dense, &Link::structure) == 0;
}

// The multiplications that join two halves.
double cost_of(std::span<const Link> left, std::span<const Link> right, Wanted wanted) {
  const auto rows = static_cast<double>(left.front().shape.rows);
  const auto inner = static_cast<double>(left.back().shape.cols);
  const auto cols = static_cast<double>(right.back().shape.cols);
  if (wanted == Wanted::diagonal) {
    return std::min(rows, cols) * inner;
  }
  if (is_diagonal(left)) {
    return is_diagonal(right) ? rows : rows * cols;
  }
  return is_diagonal(right) ? rows * cols : rows * inner * cols;
}

}  // namespace

ChainOrder::ChainOrder(std::span<const Link> factors, Order order, Wanted wanted)
    : best_(factors.size(), std::vector<Split>(factors.size())) {
  for (std::size_t last = 1; last < factors.size(); ++last) {
    for (std::size_t first = last; first-- > 0;) {
      const bool is_outermost = last - first + 1 == factors.size();
      Split best{std::numeric_limits<double>::infinity()};
      for (std::size_t middle = first; middle < last; ++middle) {
        const auto left = factors.subspan(first, middle - first + 1);
        const auto right = factors.subspan(middle + 1, last - middle);
        const double cost = order == Order::as_written
                                ? right.front().depth
                                : best_[first][middle].cost + best_[middle + 1][last].cost +
                                      cost_of(left, right, is_outermost ? wanted : Wanted::whole);
        if (cost <= best.cost) {  // a tie goes left to right, as C++ reads it
          best = {cost, middle};
        }
      }
      best_[first][last] = best;
    }
  }
}

}  // namespace lazuli::detail
