// Plans products for which BLAS has a routine that uses a triangle.
#pragma once

#include <lazuli/codegen/routines/blas/product.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

// These two are for a product that is symmetric, or for the sum of a product and its mirror image.
// They take a beta only for a target that holds one triangle.
bool syrk_accepts(const Product& product, Update update, Symmetry symmetry);
// It copies the factors if BLAS cannot read them as they lie.
void plan_syrk(const Product& product, Update update, Symmetry symmetry, PlanData& plan);

// Whether trmm and symm can use this storage, without a copy, in a product of that type.
bool has_blas_triangle(const ArrayRef& storage, ElementType type);

// The factor on `side` is such storage of a trimat, a symmat or a hermat. It takes no beta.
void plan_wrapped_product(Product product, Side side, MatrixKind fill, Triangular form,
                          PlanData& plan);

}  // namespace lazuli::detail
