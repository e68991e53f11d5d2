// Orders a product of any number of factors.
#pragma once

#include <lazuli/codegen/graph/node.hpp>
#include <lazuli/core/settings.hpp>

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace lazuli::detail {

// A factor, as it takes part in ordering a product.
struct Link {
  Expr value;
  int depth = 0;      // in the written tree, of the multiplication on its left
  double weight = 1;  // the cost of applying it, over that of a dense product
};

// Identities drop out, as long as two factors are left. The inverse of L*L' is inv(L')*inv(L), so
// that X'*inv(A)*X needs only one of the two solves.
std::vector<Link> links_of(Expr product, Order order);

// The value of a run of links, by which its repeats are known.
Expr value_of(std::span<const Link> run, ElementType precision, Order order);

// How many factors the left half has as it was written.
std::size_t written_split(std::span<const Link> factors);

// How much of a product is asked for.
enum class Wanted : std::uint8_t { whole, diagonal };

class ChainOrder {
 public:
  // Whether a run of factors is computed anyway.
  using IsFree = std::function<bool(std::span<const Link>)>;

  ChainOrder(std::span<const Link> factors, Order order, Wanted wanted, const IsFree& is_free);

  // The last factor of the left half, in the product of factors `first` to `last`.
  [[nodiscard]] std::size_t middle(std::size_t first, std::size_t last) const {
    return best_[first][last].middle;
  }

  [[nodiscard]] double multiplications() const { return best_.front().back().cost.multiplications; }

  [[nodiscard]] bool splits_like(const ChainOrder& other) const;

  // Such as "1*(2*3)", where the factors count as they were written.
  [[nodiscard]] std::string brackets(std::span<const Link> factors) const;

 private:
  struct Cost {
    int inverses_formed = 0;  // which lose accuracy, so no saving is worth one
    double multiplications = 0;

    Cost operator+(const Cost& other) const {
      return {inverses_formed + other.inverses_formed, multiplications + other.multiplications};
    }
    auto operator<=>(const Cost&) const = default;
  };

  struct Split {
    Cost cost;
    std::size_t middle = 0;
  };

  static Cost cost_of(std::span<const Link> left, std::span<const Link> right, Wanted wanted);
  [[nodiscard]] Split cheapest(std::span<const Link> factors, std::size_t first, std::size_t last,
                               Wanted wanted) const;

  std::vector<std::vector<Split>> best_;  // [first][last]
};

}  // namespace lazuli::detail
