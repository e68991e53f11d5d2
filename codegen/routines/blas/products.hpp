// Plans one product of two factors, by each routine that can take it.
#pragma once

#include <lazuli/codegen/steps/source.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// target = alpha*a*b + beta*target
struct Product {
  Coefficient alpha;
  ArrayRef a;
  ArrayRef b;
  Coefficient beta;
  ArrayRef target;

  // (AB)' = B'A'
  [[nodiscard]] Product transposed() const {
    return {alpha, b.transposed(), a.transposed(), beta, target.transposed()};
  }
};

// A factor is copied only if no call can read it as it lies.
void plan_product(Product product, PlanData& plan);

// The activation is `relu`, `gelu`, or `add` for none, which pays only beside a 16-bit product.
// cuBLASLt's gelu is out by up to 1e-5, which only a result with fewer digits than float hides.
bool suits_vendor_epilogue(Function activation, ElementType type, Precision precision);

// relu or gelu of a product plus a bias of its shape, if every array lies as cuBLASLt needs.
std::optional<BiasedGemm> as_biased_gemm(Product product, ArrayRef bias, Function activation,
                                         Precision precision);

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

// Plans products with a tall matrix of a few columns, whose formula is computed as it is read.
struct ThinFactors {
  Source a;
  Source b;
  std::optional<Symmetry> symmetry;  // between them
};

// target = alpha*a*b + beta*target
void plan_thin_product(const Coefficient& alpha, const ThinFactors& factors,
                       const Coefficient& beta, const ArrayRef& target, PlanData& plan);

}  // namespace lazuli::detail
