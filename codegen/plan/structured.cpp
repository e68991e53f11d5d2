#include <lazuli/codegen/plan/structured.hpp>

#include <lazuli/codegen/plan/passes.hpp>

#include <algorithm>
#include <utility>

namespace lazuli::detail {
namespace {

using device::OnDiagonal;
using device::Use;

// Where element (0, 0) lies, and how to go on from there.
std::pair<Address, device::IndexMap> origin_and_map(const Structured& matrix) {
  const Place& storage = matrix.storage;
  const auto [shape, down, across, batch_stride] = storage.strided;
  switch (matrix.wrapping.scheme) {
    case Scheme::packed: {
      const auto packed =
          matrix.form.half.triangle == upper ? device::Upper::packed : device::Lower::packed;
      return {storage.address,
              packed(matrix.form.shape.rows, shape.size() == 1 ? 1 : storage.strided.increment())};
    }
    case Scheme::band: {
      // One diagonal takes no step down.
      const Index step = shape.rows == 1 ? 1 : down;
      return {storage.shifted(matrix.form.above * step).address, {step, across - step, 0}};
    }
    default:
      return {storage.address, {down, across, 0}};
  }
}

device::Reading reading_of(Fill fill, Diag diag, Flip flip) {
  const auto use = [](bool conjugated) { return conjugated ? Use::conjugated : Use::plain; };
  if (fill == Fill::hermitian) {
    const bool conjugated = flip.conjugated != flip.transposed;
    return {use(conjugated), use(!conjugated), OnDiagonal::real};
  }
  const bool mirrors = fill == Fill::symmetric;
  return {mirrors || !flip.transposed ? use(flip.conjugated) : Use::none,
          mirrors || flip.transposed ? use(flip.conjugated) : Use::none,
          diag == Diag::unit ? OnDiagonal::unit : OnDiagonal::like_the_rest};
}

}  // namespace

device::Band band_of(const Form& form) {
  const Shape shape = form.shape;
  return {shape.rows, shape.cols, std::min(form.below, shape.rows - 1),
          std::min(form.above, shape.cols - 1)};
}

Structured Structured::flipped(Flip by) const {
  Structured matrix = *this;
  matrix.flip = flip * by;
  return matrix;
}

Structured Structured::converted(ElementType type, PlanData& plan) const {
  Structured matrix = *this;
  if (storage.type != type) {
    matrix.storage = copy_to_temporary(storage, type, plan);
    // A real matrix is its own conjugate, and so has no use for Hermitian routines either.
    matrix.wrapping.fill = wrapping.mirrors() ? Fill::symmetric : wrapping.fill;
  }
  return matrix;
}

MappedMatrix Structured::mapped() const {
  // The kernels run down columns, and a row-major triangle is the transpose of the opposite one.
  if (wrapping.scheme == Scheme::dense && storage.grain() == row_major) {
    const Form turned{form.shape.transposed(),
                      {opposite(form.half.triangle), form.half.diag},
                      form.above,
                      form.below};
    return Structured{wrapping, turned, storage.transposed(), flip * transposing}.mapped();
  }
  const bool complex = is_complex(storage.type);
  const Fill fill = wrapping.mirrors() && !complex ? Fill::symmetric : wrapping.fill;
  const Flip whole{flip.transposed, complex && flip.conjugated != storage.conjugated};
  const auto [origin, map] = origin_and_map(*this);
  return {{wrapping.scheme, fill},
          form.half.triangle,
          origin,
          map,
          band_of(form),
          reading_of(fill, form.half.diag, whole)};
}

Place Structured::looked_up() const {
  Place place = storage;
  place.strided = {form.shape, 1, device::next_column};
  place.lookup = {wrapping.scheme, sparsity.nonzeros};
  if (wrapping.scheme != Scheme::sparse) {
    device::Band band = band_of(form);
    if (form.half.diag == Diag::unit) {
      (form.half.triangle == upper ? band.below : band.above) = -1;
    }
    const auto [origin, map] = origin_and_map(*this);
    place.address = origin;
    // A convolution's band has one column, repeated.
    place.lookup = {wrapping.scheme, std::min(size_of(band), storage.distinct_shape().size()), map,
                    band};
  }
  return place.flipped(flip);
}

Place Structured::unfolded() const {
  Place place = looked_up();
  place.lookup.value().reading = reading_of(wrapping.fill, form.half.diag,
                                            {.conjugated = std::exchange(place.conjugated, false)});
  return place;
}

Place Structured::diagonals() const {
  const device::Band band = band_of(form);
  Place place = flipped(flip).looked_up().shifted(-band.above);
  place.strided = {{band.below + 1 + band.above, band.cols}, 1, device::next_column + 1};
  return place;
}

}  // namespace lazuli::detail
