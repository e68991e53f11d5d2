#include <lazuli/codegen/plan/blas_arguments.hpp>

namespace lazuli::detail {
namespace {

std::optional<Index> leading_dimension(const Strided& strided) {
  const Shape shape = strided.shape;
  if (shape.rows > 1 && strided.row_stride != 1) {
    return std::nullopt;
  }
  if (shape.cols == 1) {
    return shape.rows;
  }
  return strided.col_stride >= shape.rows ? std::optional(strided.col_stride) : std::nullopt;
}

}  // namespace

std::optional<BlasMatrix> as_blas_output(const Place& place) {
  const auto ld = leading_dimension(place.strided);
  if (!ld || place.lookup || place.conjugated) {
    return std::nullopt;
  }
  return BlasMatrix{place.address, *ld};
}

std::optional<BlasMatrix> as_blas_input(const Place& place) {
  if (const auto as_it_lies = as_blas_output(place)) {
    return as_it_lies;
  }
  const auto ld = leading_dimension(place.strided.transposed());
  if (!ld || place.lookup) {
    return std::nullopt;
  }
  return BlasMatrix{place.address, *ld, place.conjugated ? Op::adjoint : Op::transpose};
}

std::optional<BlasVector> as_blas_vector(const Place& place) {
  const Index inc = place.shape().size() == 1 ? 1 : place.strided.increment();
  if (inc == 0 || place.conjugated) {
    return std::nullopt;
  }
  return BlasVector{place.shifted(place.strided.lowest_offset()).address, inc};
}

BlasTriangle as_blas_triangle(const Place& matrix, Triangular form) {
  const BlasMatrix input = as_blas_input(matrix).value();
  form.triangle = input.op == Op::none ? form.triangle : opposite(form.triangle);
  return {input, form};
}

}  // namespace lazuli::detail
