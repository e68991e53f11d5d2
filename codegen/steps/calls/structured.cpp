#include <lazuli/codegen/steps/calls/structured.hpp>

#include <algorithm>

namespace lazuli::detail {

ArrayRef MappedMatrix::unfolded(ElementType type) const {
  const Shape stored{band.rows, band.cols};
  return {.address = origin,
          .type = type,
          .strided = {reads_direct() ? stored : stored.transposed(), 1, device::next_column},
          .lookup = Lookup{kind.scheme, size_of(band), map, band, 0, reading}};
}

std::optional<BlasMatrix> MappedMatrix::as_blas(ElementType type) const {
  using device::Use;
  const bool is_band = kind.scheme == StorageScheme::band;
  BlasMatrix matrix{origin, map.col_stride + (is_band ? 1 : 0)};
  matrix.address.offset -= is_band ? band.above * size_of(type) : 0;
  if (!reads_direct()) {
    matrix.op = reading.transposed == Use::conjugated ? Op::adjoint : Op::transpose;
  }
  const bool fits = kind.scheme == StorageScheme::packed ||
                    matrix.ld >= (is_band ? band.below + 1 + band.above : band.rows);
  // Only dense storage has a routine for complex symmetric matrices.
  const bool has_routine = kind.fill != MatrixKind::symmetric || !is_complex(type) ||
                           kind.scheme == StorageScheme::dense;
  return map.row_stride == 1 && fits && has_routine && reading.direct != Use::conjugated
             ? std::optional(matrix)
             : std::nullopt;
}

Index size_of(const device::Band& band) {
  const auto corner = [](Index beyond, Index other_side) {
    return packed_size(std::max<Index>(beyond, 0)) -
           packed_size(std::max<Index>(beyond - other_side, 0));
  };
  return band.rows * band.cols - corner(band.rows - 1 - band.below, band.cols) -
         corner(band.cols - 1 - band.above, band.rows);
}

Index MappedProduct::flops() const {
  const Index stored = size_of(a.band);
  return multiply_adds(type,
                       (a.kind.mirrors() ? 2 * stored - a.band.rows : stored) * x.shape().cols);
}

std::string MappedProduct::provider(Target target) const {
  return target == Target::cuda && sweep == Sweep::vendor
             ? blas_name(target, type, name_of(routine_of(a.kind, Rank::column)))
             : own_name(target, "Eigen");
}

std::string Substitution::provider(Target target) const {
  return target == Target::cuda && by == Provider::vendor
             ? blas_name(target, type, a.kind.scheme == StorageScheme::packed ? "tpsv" : "tbsv")
             : own_name(target, "Eigen");
}

}  // namespace lazuli::detail
