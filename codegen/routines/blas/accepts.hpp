// Which routines can take a product of two factors, and which of them are worth it.
#pragma once

#include <lazuli/codegen/graph/facts.hpp>
#include <lazuli/codegen/target/thresholds.hpp>
#include <lazuli/codegen/target/tiling.hpp>

namespace lazuli::detail {

// A `matmul`, a `batch_product`, a `tiled_product` or a `product_call`, and the settings that it is
// planned under.
class Multiplication {
 public:
  Multiplication(Expr product, const Planning& planning);

  Expr a;
  Expr b;
  ElementType type;
  Symmetries symmetries;

  [[nodiscard]] Shape shape() const {
    return {a.shape().rows, b.shape().cols, std::max(a.shape().count, b.shape().count)};
  }
  [[nodiscard]] Index depth() const { return a.shape().cols; }
  [[nodiscard]] Expr on(Side side) const { return side == Side::left ? a : b; }
  [[nodiscard]] bool is_solve() const {
    const auto is_inverse = [](Expr x) {
      return kind_of(x) == FactorKind::inverse || x.is(Operation::batch_inverse);
    };
    return is_inverse(a) || is_inverse(b);
  }

  // Whether a routine can read this factor from its own storage. A loop is left to read a formula,
  // or a dense array of another precision.
  [[nodiscard]] bool can_read_as_stored(Side side) const;
  // The factor that a routine for structured matrices takes, if there is one.
  [[nodiscard]] std::optional<Side> structured_side() const;
  // The factor that trmm or symm takes, if there is one. They need the other one dense.
  [[nodiscard]] std::optional<Side> triangle_side() const;

  [[nodiscard]] bool suits_syrk(Beta beta) const;
  [[nodiscard]] bool suits_thin() const;

  // What the choice of a kernel for the tensor cores goes by, apart from the arrays.
  [[nodiscard]] ProductWork work() const;

 private:
  [[nodiscard]] StructuredWork work_on(Side side) const;

  const Planning& planning_;
};

}  // namespace lazuli::detail
