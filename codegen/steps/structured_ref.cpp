#include <lazuli/codegen/steps/structured_ref.hpp>

#include <lazuli/codegen/steps/loops.hpp>

#include <algorithm>
#include <utility>

namespace lazuli::detail {
namespace {

using device::OnDiagonal;
using device::Use;

// Where element (0, 0) lies, and how to go on from there.
std::pair<Address, device::IndexMap> origin_and_map(const StructuredRef& matrix) {
  const ArrayRef& storage = matrix.storage;
  const auto [shape, down, across, batch_stride] = storage.strided;
  switch (matrix.kind.scheme) {
    case StorageScheme::packed: {
      const auto packed =
          matrix.form.half.triangle == upper ? device::Upper::packed : device::Lower::packed;
      return {storage.address,
              packed(matrix.form.shape.rows, shape.size() == 1 ? 1 : storage.strided.increment())};
    }
    case StorageScheme::band: {
      // One diagonal takes no step down.
      const Index step = shape.rows == 1 ? 1 : down;
      return {storage.shifted(matrix.form.above * step).address, {step, across - step, 0}};
    }
    case StorageScheme::dense:
    case StorageScheme::sparse:
      break;
  }
  return {storage.address, {down, across, 0}};
}

device::Reading reading_of(MatrixKind fill, Diag diag, Flip flip) {
  const auto use = [](bool conjugated) { return conjugated ? Use::conjugated : Use::plain; };
  if (fill == MatrixKind::hermitian) {
    const bool conjugated = flip.on_hermitian().conjugated;
    return {use(conjugated), use(!conjugated), OnDiagonal::real};
  }
  const bool mirrors = fill == MatrixKind::symmetric;
  return {mirrors || !flip.transposed ? use(flip.conjugated) : Use::none,
          mirrors || flip.transposed ? use(flip.conjugated) : Use::none,
          diag == Diag::unit ? OnDiagonal::unit : OnDiagonal::like_the_rest};
}

}  // namespace

device::Band band_of(const BandShape& form) {
  const Shape shape = form.shape;
  return {shape.rows, shape.cols, std::min(form.below, shape.rows - 1),
          std::min(form.above, shape.cols - 1)};
}

StructuredRef StructuredRef::flipped(Flip by) const {
  StructuredRef matrix = *this;
  matrix.flip = flip * by;
  return matrix;
}

StructuredRef StructuredRef::converted(ElementType type, Steps& plan) const {
  StructuredRef matrix = *this;
  if (storage.type != type) {
    matrix.storage = copy_to_temporary(storage, type, plan);
    // A real matrix is its own conjugate, and so has no use for Hermitian routines either.
    matrix.kind.fill = kind.mirrors() ? MatrixKind::symmetric : kind.fill;
  }
  return matrix;
}

std::pair<ArrayRef, Triangular> StructuredRef::triangle() const {
  const Triangle stored = form.half.triangle;
  return {storage.flipped(flip), {flip.transposed ? opposite(stored) : stored, form.half.diag}};
}

MappedMatrix StructuredRef::mapped() const {
  // The kernels run down columns, and a row-major triangle is the transpose of the opposite one.
  if (kind.scheme == StorageScheme::dense && storage.layout() == row_major) {
    const BandShape transposed{form.shape.transposed(),
                               {opposite(form.half.triangle), form.half.diag},
                               form.above,
                               form.below};
    return StructuredRef{kind, transposed, storage.transposed(), flip * transposing}.mapped();
  }
  const bool complex = is_complex(storage.type);
  const MatrixKind fill = kind.mirrors() && !complex ? MatrixKind::symmetric : kind.fill;
  const Flip whole{flip.transposed, complex && flip.conjugated != storage.conjugated};
  const auto [origin, map] = origin_and_map(*this);
  return {{kind.scheme, fill},
          form.half.triangle,
          origin,
          map,
          band_of(form),
          reading_of(fill, form.half.diag, whole),
          looked_up()};
}

ArrayRef StructuredRef::looked_up() const {
  ArrayRef ref = storage;
  ref.strided = {form.shape, 1, device::next_column};
  ref.lookup = {.scheme = kind.scheme, .stored = rows.sparsity.nonzeros, .rows = rows};
  if (kind.scheme != StorageScheme::sparse) {
    device::Band band = band_of(form);
    if (form.half.diag == Diag::unit) {
      (form.half.triangle == upper ? band.below : band.above) = -1;
    }
    const auto [origin, map] = origin_and_map(*this);
    ref.address = origin;
    // A convolution's band has one column, repeated.
    ref.lookup = {kind.scheme, std::min(size_of(band), storage.distinct_shape().size()), map, band};
  }
  return ref.flipped(flip);
}

ArrayRef StructuredRef::unfolded() const {
  ArrayRef ref = looked_up();
  ref.lookup.value().reading =
      reading_of(kind.fill, form.half.diag, {.conjugated = std::exchange(ref.conjugated, false)});
  return ref;
}

ArrayRef StructuredRef::diagonals() const {
  const device::Band band = band_of(form);
  ArrayRef ref = flipped(flip).looked_up().shifted(-band.above);
  ref.strided = {{band.below + 1 + band.above, band.cols}, 1, device::next_column + 1};
  return ref;
}

}  // namespace lazuli::detail
