#include <lazuli/codegen/plan/place.hpp>

#include <cstdlib>
#include <numeric>

namespace lazuli::detail {

Index alignment_of(const Region& region) {
  const auto bits = reinterpret_cast<std::uintptr_t>(region.first()) | widest_access;
  return static_cast<Index>(bits & -bits);
}

Place Place::counter(Shape shape, Index first, Index row_step, Index col_step) {
  return Place{
      {Home::counter}, ElementType::index, {shape, row_step, col_step, col_step * shape.cols}}
      .shifted(first);
}

Shape Place::distinct_shape() const {
  return {strided.row_stride == 0 ? 1 : shape().rows,
          strided.col_stride == 0 && !packed ? 1 : shape().cols,
          strided.batch_stride == 0 ? 1 : shape().count};
}

Index Place::bytes() const {
  Index elements = distinct_shape().size();
  if (packed || held) {
    elements -= packed_size(std::min(shape().rows, shape().cols) - 1);
  }
  elements = lookup ? std::min(elements, lookup->stored) : elements;
  const bool is_indexed = lookup && lookup->scheme == Scheme::sparse;
  return is_counter() ? 0 : elements * (size_of(type) + (is_indexed ? Index{sizeof(int)} : 0));
}

bool Place::is_one_line() const {
  return !packed && !held &&
         (shape().rows == 1 || shape().cols == 1 ||
          strided.col_stride == shape().rows * strided.row_stride);
}

Place Place::flipped(Flip flip) const {
  Place place = *this;
  if (flip.transposed && !packed) {
    place.strided = strided.transposed();
  }
  if (flip.transposed && place.held) {
    place.held->triangle = opposite(place.held->triangle);
  }
  place.conjugated = is_complex(type) && conjugated != flip.conjugated;
  return place;
}

Place Place::shifted(Index elements) const {
  Place place = *this;
  if (place.lookup) {
    place.lookup->first += elements;
    return place;
  }
  place.address.offset += elements * size_of(type);
  place.alignment = std::gcd(alignment, elements * size_of(type));
  return place;
}

Place Place::part(const Window& window) const {
  Place place = shifted(strided.offset(window.top, window.left));
  place.strided = window.onto(strided);
  return place;
}

Place Place::repeated_over(Shape whole) const {
  Place place = *this;
  if (shape().size() == 1) {
    place.packed.reset();
  }
  if (!place.packed) {
    place.strided = {whole, shape().rows == 1 ? 0 : strided.row_stride,
                     shape().cols == 1 ? 0 : strided.col_stride};
  }
  return place;
}

Place Place::reshaped(Shape other) const {
  Place place = *this;
  place.strided = {other, strided.increment(), other.rows * strided.increment()};
  return place;
}

Place Place::as_packed(Triangle triangle) const {
  const Index order = packed_order("pack", shape().size());
  Place place = *this;
  place.strided = {{order, order}, strided.increment(), 0};
  place.packed = triangle;
  return place;
}

Place Place::holding(Triangular half) const {
  Place place = *this;
  place.held = half;
  return place;
}

Layout Place::grain() const {
  if (packed || shape().cols == 1) {
    return col_major;
  }
  const bool by_rows =
      shape().rows == 1 || std::abs(strided.col_stride) < std::abs(strided.row_stride);
  return by_rows ? row_major : col_major;
}

Overlap Place::overlap_with(const Place& target) const {
  if (target.address.home == Home::destination) {
    return overlaps.empty() ? Overlap::none : overlaps[target.address.slot.assignment];
  }
  const bool is_same = address.home == target.address.home && address.slot == target.address.slot;
  return is_same ? Overlap::same_start : Overlap::none;
}

bool Place::coincides_with(const Place& target) const {
  return overlap_with(target) == Overlap::same_start && address.offset == target.address.offset &&
         type == target.type && packed == target.packed && !lookup &&
         strided.walks_like(target.strided);
}

}  // namespace lazuli::detail
