// Orders a product of any number of factors.
#pragma once

#include <lazuli/codegen/plan/schedule.hpp>
#include <lazuli/core/settings.hpp>

#include <span>
#include <vector>

namespace lazuli::detail {

struct Link {
  Shape shape;
  Structure structure;
  int depth;  // in the written tree, of the multiplication on its left
};

// How much of a product is asked for.
enum class Wanted : std::uint8_t { whole, diagonal };

class ChainOrder {
 public:
  ChainOrder(std::span<const Link> factors, Order order, Wanted wanted);

  // The last factor of the left half, in the product of factors `first` to `last`.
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
