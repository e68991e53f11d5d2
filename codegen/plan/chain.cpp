#include <lazuli/codegen/plan/chain.hpp>

#include <lazuli/codegen/plan/product.hpp>

#include <limits>

namespace lazuli::detail {
namespace {

class Chain {
 public:
  Chain(std::span<const Place> factors, PlanData& plan)
      : factors_(factors), plan_(plan), best_(factors.size(), std::vector<Split>(factors.size())) {
    for (std::size_t last = 1; last < factors.size(); ++last) {
      for (std::size_t first = last; first-- > 0;) {
        best_[first][last] = cheapest_split(first, last);
      }
    }
  }

  std::pair<Place, Place> halves(std::size_t first, std::size_t last) {
    const std::size_t middle = best_[first][last].after;
    return {product(first, middle), product(middle + 1, last)};
  }

 private:
  struct Split {
    double cost = 0;
    std::size_t after = 0;
  };

  [[nodiscard]] Split cheapest_split(std::size_t first, std::size_t last) const {
    Split cheapest{std::numeric_limits<double>::infinity()};
    for (std::size_t middle = first; middle < last; ++middle) {
      const double cost = best_[first][middle].cost + best_[middle + 1][last].cost +
                          static_cast<double>(factors_[first].shape().rows) *
                              static_cast<double>(factors_[middle].shape().cols) *
                              static_cast<double>(factors_[last].shape().cols);
      if (cost <= cheapest.cost) {  // a tie goes left to right, as C++ reads it
        cheapest = {cost, middle};
      }
    }
    return cheapest;
  }

  Place product(std::size_t first, std::size_t last) {
    if (first == last) {
      return factors_[first];
    }
    const auto [a, b] = halves(first, last);
    const ElementType type = is_complex(a.type) ? a.type : b.type;
    const Place result = plan_.temporary(type, {a.shape().rows, b.shape().cols});
    plan_product({{1}, a, b, {0}, result}, plan_);
    return result;
  }

  std::span<const Place> factors_;
  PlanData& plan_;
  std::vector<std::vector<Split>> best_;  // [first][last]
};

}  // namespace

std::pair<Place, Place> reduce_to_two_factors(std::span<const Place> factors, PlanData& plan) {
  return Chain(factors, plan).halves(0, factors.size() - 1);
}

}  // namespace lazuli::detail
