// Finds the matrices that the streamed kernel can make, and what is done with their rows.
#pragma once

#include <lazuli/codegen/passes/rows.hpp>

namespace lazuli::detail {

// An elementwise formula on one product, or on one table of distances.
struct Streamable {
  Expr formula;  // with a streamed_element in the product's place
  Expr product;

  [[nodiscard]] Index depth() const { return product[0].shape().cols; }
};

std::optional<Streamable> as_streamable(Expr matrix);

// A `streamed` node, in which the parameter has been completed from the matrix.
Expr streamed_node(const Streamable& matrix, Streaming streaming, ElementType type, Index cols,
                   std::optional<Expr> second = {});

// The formula as where(mask, terms, scalar), if it has a mask such as Streaming describes.
std::optional<Expr> with_mask_outermost(Expr formula);

// e, if x is the softmax of each row of e, whether that divides by sums or subtracts their
// logarithms.
std::optional<Expr> under_softmax(Expr x);

}  // namespace lazuli::detail
