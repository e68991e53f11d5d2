#include <lazuli/codegen/plan/place.hpp>

#include <cstdlib>
#include <numeric>

namespace lazuli::detail {

Index alignment_of(const Region& region) {
  const auto bits = reinterpret_cast<std::uintptr_t>(region.first()) | widest_access;
  return static_cast<Index>(bits & -bits);
}

Index Place::bytes() const {
  return (packed ? packed_size(shape().rows) : shape().size()) * size_of(type);
}

Place Place::flipped(Flip flip) const {
  Place place = *this;
  if (flip.transposed && !packed) {
    place.strided = strided.transposed();
  }
  place.conjugated = is_complex(type) && conjugated != flip.conjugated;
  return place;
}

Place Place::shifted(Index elements) const {
  Place place = *this;
  place.address.offset += elements * size_of(type);
  place.alignment = std::gcd(alignment, elements * size_of(type));
  return place;
}

Place Place::part(const Window& window) const {
  Place place = shifted(strided.offset(window.top, window.left));
  place.strided = window.onto(strided);
  return place;
}

Place Place::as_packed(Triangle triangle) const {
  const Index order = packed_order(shape().size());
  Place place = *this;
  place.strided = {{order, order}, strided.increment(), 0};
  place.packed = triangle;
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

bool Place::coincides_with(const Place& target) const {
  Address start = address;
  if (overlap == Overlap::same_start) {
    start = {Home::destination, 0, address.offset};
  }
  return start == target.address && type == target.type && packed == target.packed &&
         strided.walks_like(target.strided);
}

}  // namespace lazuli::detail
