// Orders a product of any number of factors by operation count.
#pragma once

#include <lazuli/core/shape.hpp>

#include <span>
#include <vector>

namespace lazuli::detail {

class ChainOrder {
 public:
  explicit ChainOrder(std::span<const Shape> factors);

  // The last factor of the left half, in the cheapest order for factors `first` to `last`.
  [[nodiscard]] std::size_t middle(std::size_t first, std::size_t last) const {
    return best_[first][last].middle;
  }

 private:
  struct Split {
    double cost = 0;
    std::size_t middle = 0;
  };

  std::vector<std::vector<Split>> best_;  // [first][last]
};

}  // namespace lazuli::detail
