#include <lazuli/codegen/routines/blas/products.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>

namespace lazuli::detail {
namespace {

Flip mirroring(Symmetry symmetry) {
  return symmetry == Symmetry::hermitian ? adjoining : transposing;
}

Product upright(const Product& product) {
  return as_blas_output(product.target) ? product : product.transposed();
}

}  // namespace

bool syrk_accepts(const Product& product, Update update, Symmetry symmetry) {
  const Product p = upright(product);
  const bool is_hermitian = symmetry == Symmetry::hermitian;
  const auto a = as_blas_input(p.a);
  const auto b = as_blas_input(p.b.flipped(mirroring(symmetry)));
  const bool has_complex_coefficient =
      is_hermitian && (p.beta.is_complex() || (update != Update::rank_2k && p.alpha.is_complex()));
  return a && b && as_blas_output(p.target) && a->op == b->op &&
         (a->op == Op::none || a->op == (is_hermitian ? Op::adjoint : Op::transpose)) &&
         p.a.type == p.target.type && p.b.type == p.target.type && !has_complex_coefficient;
}

void plan_syrk(const Product& product, Update update, Symmetry symmetry, PlanData& plan) {
  const Product p = upright(product);
  const bool is_accepted = syrk_accepts(p, update, symmetry);
  const auto readable = [&](const ArrayRef& factor) {
    return as_blas_input(is_accepted ? factor : copy_to_temporary(factor, p.target.type, plan))
        .value();
  };
  const BlasMatrix a = readable(p.a);
  const BlasMatrix b = readable(p.b.flipped(mirroring(symmetry)));
  if (update == Update::product && a.address == b.address && a.ld == b.ld) {
    update = Update::rank_k;
  }
  const auto only =
      p.target.write_mask ? std::optional(p.target.write_mask->triangle) : std::nullopt;
  plan.add({update == Update::rank_2k ? Routine::syr2k : Routine::syrk},
           Syrk{p.target.type, symmetry, update, p.a.shape().rows, p.a.shape().cols, p.alpha, a, b,
                p.beta, as_blas_output(p.target).value(), only});
}

bool has_blas_triangle(const ArrayRef& storage, ElementType type) {
  return storage.type == type && as_blas_input(storage.flipped({.conjugated = storage.conjugated}));
}

void plan_wrapped_product(Product product, Side side, MatrixKind fill, Triangular form,
                          PlanData& plan) {
  if (!as_blas_output(product.target)) {
    product = product.transposed();
    side = opposite(side);
    form.triangle = opposite(form.triangle);
  }
  const ArrayRef& target = product.target;
  ArrayRef& storage = side == Side::left ? product.a : product.b;
  ArrayRef& other = side == Side::left ? product.b : product.a;
  std::optional<Symmetry> symmetry;
  if (fill != MatrixKind::triangular) {
    const bool is_hermitian = fill == MatrixKind::hermitian && is_complex(storage.type);
    symmetry = is_hermitian ? Symmetry::hermitian : Symmetry::symmetric;
    // symm takes no operation, but the mirror image is the same matrix.
    if (!as_blas_output(storage.flipped({.conjugated = storage.conjugated}))) {
      storage = storage.flipped(is_hermitian ? adjoining : transposing);
      form.triangle = opposite(form.triangle);
    }
  }
  // BLAS cannot conjugate without transposing, but conj(A)*X = conj(A*conj(X)).
  const Flip conjugation{.conjugated = symmetry ? storage.conjugated : !as_blas_input(storage)};
  storage = storage.flipped(conjugation);
  other = other.flipped(conjugation);
  for (NumberSlot& number : product.alpha.numbers) {
    number.conjugated = number.conjugated != conjugation.conjugated;
  }
  if (other.type != target.type || !as_blas_output(other)) {
    other = copy_to_temporary(other, target.type, plan);
  }
  plan.add({symmetry ? Routine::symm : Routine::trmm},
           Trmm{target.type, symmetry, side, target.shape().rows, target.shape().cols,
                product.alpha, as_blas_triangle(storage, form), as_blas_output(other).value(),
                as_blas_output(target).value()});
  copy(target.flipped(conjugation), target, plan);
}

}  // namespace lazuli::detail
