#include <lazuli/codegen/steps/blas_arguments.hpp>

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

std::optional<BlasMatrix> as_blas_output(const ArrayRef& ref) {
  const auto ld = leading_dimension(ref.strided);
  if (!ld || ref.lookup || ref.conjugated) {
    return std::nullopt;
  }
  return BlasMatrix{ref.address, *ld, Op::none, ref};
}

std::optional<BlasMatrix> as_blas_input(const ArrayRef& ref) {
  if (const auto as_it_lies = as_blas_output(ref)) {
    return as_it_lies;
  }
  const auto ld = leading_dimension(ref.strided.transposed());
  if (!ld || ref.lookup) {
    return std::nullopt;
  }
  return BlasMatrix{ref.address, *ld, ref.conjugated ? Op::adjoint : Op::transpose, ref};
}

std::optional<BlasVector> as_blas_vector(const ArrayRef& ref) {
  const Index inc = ref.shape().size() == 1 ? 1 : ref.strided.increment();
  if (inc == 0 || ref.conjugated) {
    return std::nullopt;
  }
  return BlasVector{ref.shifted(ref.strided.lowest_offset()).address, inc, ref};
}

BlasTriangle as_blas_triangle(const ArrayRef& matrix, Triangular form) {
  const BlasMatrix input = as_blas_input(matrix).value();
  form.triangle = input.op == Op::none ? form.triangle : opposite(form.triangle);
  return {input, form};
}

}  // namespace lazuli::detail
