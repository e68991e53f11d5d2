// The adjoint of a value is the gradient of f by it.
#pragma once

#include <lazuli/codegen/passes/differentiate/arrays.hpp>

#include <functional>

namespace lazuli::detail::calculus {

// Why f may not depend on some elements of a value.
enum class Gaps : std::uint8_t {
  none,
  unpicked,  // by indices, parts, extremes or a coefficient of 0
  unchosen,  // by `where`
};

// The elements that f does depend on. The adjoint of any other is 0, and has to stay so beside a
// slope that is infinite or NaN.
struct Usage {
  Symbol mask;
  Gaps gaps;
  bool is_exact = true;  // else the mask only says where the adjoint is not 0
};

struct Adjoint {
  Symbol value;  // one of a lower rank repeats, and so does such a mask
  std::optional<Usage> usage = {};

  [[nodiscard]] Gaps gaps() const { return usage ? usage->gaps : Gaps::none; }

  // Times the conjugate of the slope. A mask as the slope selects, and leaves those gaps.
  [[nodiscard]] Adjoint chained(const Operand& slope, Gaps of_a_mask = Gaps::unpicked) const;
  // The same value, of which no more than the mask is used.
  [[nodiscard]] Adjoint within(Symbol mask, Gaps left) const;
  // Under a map that only moves and adds the elements of an array like this one.
  [[nodiscard]] Adjoint moved(Expr like, const std::function<Symbol(Symbol)>& map, Gaps left) const;
  [[nodiscard]] Adjoint flipped(Flip flip) const;
  [[nodiscard]] Adjoint plus(const Adjoint& other) const;
};

}  // namespace lazuli::detail::calculus
