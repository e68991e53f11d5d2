// Makes the nodes that several passes need.
#pragma once

#include <lazuli/codegen/graph/facts.hpp>

namespace lazuli::detail {

// It computes in the precision of that type, and in complex numbers if an operand is one.
Expr applied(Function function, ElementType precision, std::vector<Expr> operands);

// `like` gives the type, the rank and the shape.
Expr constant_like(Expr like, double value);
Expr scalar_beside(Expr neighbour, double value, ElementType type);
// 0, 1, 2 and so on, in a column.
Expr positions_beside(Expr neighbour, Index size);

Expr remapped(Expr x, Rank rank, const Remap& remap);
Expr cast_to(ElementType type, Expr x);
Expr part_of(Expr x, Rank rank, const Window& window);
// A vector, with one element for each row or each column of a value that is like this one.
Expr spread(Expr vector, Axis varying, Rank rank, Shape shape);
Expr reduction_of(std::vector<Expr> terms, const Reduction& reduction, ElementType type, Rank rank,
                  Shape shape);
// Of all the elements, also of a batch. The reducer has to take its own results as terms.
Expr reduced_to_a_scalar(Expr terms, const Reduction& reduction);
Expr stored_node(Expr x, ElementType type);
// x itself if it is in memory. Else it is stored, in the type that it is computed in.
Expr in_memory(Expr x);

// The type of a product of these factors in that precision.
ElementType product_type(ElementType precision, std::span<const Expr> factors);
// The operation is `product` or `matmul`.
Expr product_of(Operation operation, ElementType precision, std::vector<Expr> factors,
                Parameter parameter);
// The term's sign and coefficients, around another core.
Expr with_coefficients(const Term& term, Expr core);

// The diagonal of a diagonal matrix as a column, and the matrix of such a column.
Expr diagonal_of(Expr matrix);
Expr diagonal_matrix(Expr column);
Expr identity_like(Expr x);
// The same matrix, with zeros on its diagonal.
Expr off_diagonal(Expr x);

// A formula of bands, as a wrapper of its band storage.
Expr in_band_storage(Expr x);

// The same grouping, in the one form that compares equal.
Brackets brackets_of(std::vector<int> depths, bool bind);

}  // namespace lazuli::detail
