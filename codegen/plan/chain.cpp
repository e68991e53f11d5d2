#include <lazuli/codegen/plan/chain.hpp>

#include <limits>

namespace lazuli::detail {

ChainOrder::ChainOrder(std::span<const Shape> factors)
    : best_(factors.size(), std::vector<Split>(factors.size())) {
  for (std::size_t last = 1; last < factors.size(); ++last) {
    for (std::size_t first = last; first-- > 0;) {
      Split cheapest{std::numeric_limits<double>::infinity()};
      for (std::size_t middle = first; middle < last; ++middle) {
        const double cost = best_[first][middle].cost + best_[middle + 1][last].cost +
                            static_cast<double>(factors[first].rows) *
                                static_cast<double>(factors[middle].cols) *
                                static_cast<double>(factors[last].cols);
        if (cost <= cheapest.cost) {  // a tie goes left to right, as C++ reads it
          cheapest = {cost, middle};
        }
      }
      best_[first][last] = cheapest;
    }
  }
}

}  // namespace lazuli::detail
