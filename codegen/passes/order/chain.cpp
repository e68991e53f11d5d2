#include <lazuli/codegen/passes/order/chain.hpp>

#include <lazuli/core/text.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

bool are_diagonal(std::span<const Link> factors) {
  return std::ranges::all_of(factors, is_diagonal, &Link::structure);
}

bool is_inverse(std::span<const Link> factors) {
  return factors.size() == 1 && factors.front().structure == FactorKind::inverse;
}

}  // namespace

std::size_t written_split(std::span<const Link> factors) {
  return static_cast<std::size_t>(std::ranges::min_element(factors.subspan(1), {}, &Link::depth) -
                                  factors.begin());
}

// Of joining two halves.
ChainOrder::Cost ChainOrder::cost_of(std::span<const Link> left, std::span<const Link> right,
                                     Wanted wanted) {
  const auto rows = static_cast<double>(left.front().shape.rows);
  const auto inner = static_cast<double>(left.back().shape.cols);
  const auto cols = static_cast<double>(right.back().shape.cols);
  if (is_inverse(left) || is_inverse(right)) {
    const auto [inverse, other] =
        is_inverse(left) ? std::pair{left, right} : std::pair{right, left};
    return {is_inverse(other) || are_diagonal(other) ? 1 : 0,
            inverse.front().weight * rows * inner * cols};
  }
  if (wanted == Wanted::diagonal) {
    return {0, std::min(rows, cols) * inner};
  }
  if (are_diagonal(left)) {
    return {0, are_diagonal(right) ? rows : rows * cols};
  }
  const auto weight = [](std::span<const Link> half) {
    return half.size() == 1 ? half.front().weight : 1;
  };
  // Of two factors that are mostly zeros, one is made dense.
  const double densified = std::max(weight(left), weight(right)) < 1 ? inner * cols : 0;
  return {0, are_diagonal(right)
                 ? rows * cols
                 : densified + std::min(weight(left), weight(right)) * rows * inner * cols};
}

ChainOrder::Split ChainOrder::cheapest(std::span<const Link> factors, std::size_t first,
                                       std::size_t last, Wanted wanted) const {
  Split best;
  for (std::size_t middle = first; middle < last; ++middle) {
    const Cost cost = best_[first][middle].cost + best_[middle + 1][last].cost +
                      cost_of(factors.subspan(first, middle - first + 1),
                              factors.subspan(middle + 1, last - middle), wanted);
    if (middle == first || cost <= best.cost) {  // a tie goes left to right, as C++ reads it
      best = {cost, middle};
    }
  }
  return best;
}

ChainOrder::ChainOrder(std::span<const Link> factors, Order order, Wanted wanted,
                       const IsFree& is_free)
    : best_(factors.size(), std::vector<Split>(factors.size())) {
  for (std::size_t last = 1; last < factors.size(); ++last) {
    for (std::size_t first = last; first-- > 0;) {
      const auto run = factors.subspan(first, last - first + 1);
      Split& best = best_[first][last];
      if (order == Order::as_written) {
        const std::size_t left = written_split(run);
        best.middle = first + left - 1;
        best.cost = best_[first][best.middle].cost + best_[best.middle + 1][last].cost +
                    cost_of(run.first(left), run.subspan(left), Wanted::whole);
      } else {
        best =
            cheapest(factors, first, last, run.size() == factors.size() ? wanted : Wanted::whole);
        best.cost = is_free(run) ? Cost{} : best.cost;
      }
    }
  }
}

std::string ChainOrder::brackets(std::span<const Link> factors) const {
  const auto of_run = [&](const auto& self, std::size_t first, std::size_t last) -> std::string {
    if (first == last) {
      constexpr std::array halves{"", "a", "b"};
      const auto doubled = std::ranges::count(factors.first(first + 1), Root::right, &Link::root);
      return text(static_cast<Index>(first) + 1 - doubled,
                  halves.at(static_cast<std::size_t>(factors[first].root)));
    }
    const std::string both =
        self(self, first, middle(first, last)) + '*' + self(self, middle(first, last) + 1, last);
    return last - first + 1 == factors.size() ? both : '(' + both + ')';
  };
  return of_run(of_run, 0, factors.size() - 1);
}

}  // namespace lazuli::detail
