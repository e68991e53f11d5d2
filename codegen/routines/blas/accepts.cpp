#include <lazuli/codegen/routines/blas/accepts.hpp>

#include <lazuli/codegen/target/costs.hpp>

namespace lazuli::detail {
namespace {

constexpr std::array sides{Side::left, Side::right};

// A flip stays on a product of batches, where it sinks into the factors of any other.
Expr factor_of(Expr product, std::size_t k) {
  const Flip flip = product.is(Operation::batch_product) ? product.flip() : Flip{};
  return product[flip.transposed ? 1 - k : k].flipped(flip);
}

Symmetries symmetries_of(Expr product) {
  if (product.is(Operation::batch_product)) {
    return {};
  }
  return product.is(Operation::product_call) ? product.get<ProductTerm>().symmetries
                                             : product.get<Symmetries>();
}

}  // namespace

Multiplication::Multiplication(Expr product, const Planning& planning)
    : a(factor_of(product, 0)),
      b(factor_of(product, 1)),
      type(product->type),
      symmetries(symmetries_of(product)),
      planning_(planning) {}

StructuredWork Multiplication::work_on(Side side) const {
  return {type, on(side).shape().rows, side == Side::left ? shape().cols : shape().rows};
}

bool Multiplication::can_read_as_stored(Side side) const {
  const Expr factor = on(side);
  const Wrapper* wrapper = wrapper_of(factor);
  if (is_mostly_zeros(factor) ||
      (wrapper != nullptr && wrapper->kind.scheme == StorageScheme::packed)) {
    return true;
  }
  return wrapper != nullptr && real_type(factor->type) == real_type(type) &&
         is_blas_type(factor->type) && (wrapper->kind.mirrors() || !is_formula(factor[0]));
}

std::optional<Side> Multiplication::structured_side() const {
  for (const Side side : sides) {
    if (is_mostly_zeros(on(side))) {
      return side;
    }
  }
  for (const Side side : sides) {
    if (!can_read_as_stored(side)) {
      continue;
    }
    const StorageKind kind = on(side).get<Wrapper>().kind;
    const StructuredWork work = work_on(side);
    const bool suits_packed =
        work.other <= most_columns_for_a_triangle(type) ||
        (planning_.kernels == Kernels::fastest && !is_faster_unpacked(kind, work));
    const bool suits_dense = work.other == 1
                                 ? work.order == on(side).shape().cols && on(side)->type == type
                                 : !triangle_side();
    if (kind.scheme == StorageScheme::packed ? suits_packed : suits_dense) {
      return side;
    }
  }
  return std::nullopt;
}

std::optional<Side> Multiplication::triangle_side() const {
  if (planning_.machine.quirks.trmm_of_one_row_is_wrong &&
      std::min(shape().rows, shape().cols) == 1) {
    return std::nullopt;
  }
  for (const Side side : sides) {
    const Expr factor = on(side);
    const Wrapper* wrapper = wrapper_of(factor);
    const bool is_asked_for = planning_.kernels == Kernels::vendor && is_blas_type(type);
    if (wrapper != nullptr && wrapper->kind.scheme == StorageScheme::dense &&
        !can_read_as_stored(opposite(side)) && factor.shape().rows == factor.shape().cols &&
        (is_asked_for || (factor->type == type && beats_panels(work_on(side))))) {
      return side;
    }
  }
  return std::nullopt;
}

bool Multiplication::suits_syrk(Beta beta) const {
  const StructuredWork work{type, shape().rows, depth(), beta};
  if (!planning_.machine.is_gpu() && symmetries.of_result && symmetries.between_factors &&
      gram_beats_gemm_on_a_cpu(work)) {
    return true;
  }
  // On the tensor cores, a whole product is faster than half of one without them.
  return symmetries.of_result && !rounds_to_tf32(planning_.precision, type) &&
         beats_gemm(Routine::syrk, work);
}

ProductWork Multiplication::work() const {
  return {.type = type,
          .size = {shape(), depth()},
          .has_half_the_results = symmetries.of_result.has_value(),
          .has_triangular_factor = a.triangle() || b.triangle(),
          .has_one_factor = symmetries.between_factors && !is_complex(type)};
}

bool Multiplication::suits_thin() const {
  return is_thin_product(type, shape(), depth(), planning_);
}

}  // namespace lazuli::detail
