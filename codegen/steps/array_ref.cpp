#include <lazuli/codegen/steps/array_ref.hpp>

#include <cstdlib>
#include <numeric>

namespace lazuli::detail {

Index alignment_of(const Region& region) {
  const auto bits = reinterpret_cast<std::uintptr_t>(region.local_first()) | widest_access;
  return static_cast<Index>(bits & -bits);
}

ArrayRef ArrayRef::counter(Shape shape, Index first, Index row_step, Index col_step) {
  return ArrayRef{
      {BufferKind::counter}, ElementType::index, {shape, row_step, col_step, col_step * shape.cols}}
      .shifted(first);
}

ArrayRef ArrayRef::positions(Shape shape, Dimension dimension, Index first) {
  ArrayRef ref = counter(shape, first, dimension == Dimension::rows ? 1 : 0,
                         dimension == Dimension::cols ? 1 : 0);
  ref.strided.batch_stride = dimension == Dimension::members ? 1 : 0;
  return ref;
}

Shape ArrayRef::distinct_shape() const {
  return {strided.row_stride == 0 ? 1 : shape().rows,
          strided.col_stride == 0 && !packed ? 1 : shape().cols,
          strided.batch_stride == 0 ? 1 : shape().count};
}

Index ArrayRef::bytes() const {
  Index elements = distinct_shape().size();
  if (packed || write_mask) {
    elements -= packed_size(std::min(shape().rows, shape().cols) - 1);
  }
  elements = lookup ? std::min(elements, lookup->stored) : elements;
  const bool is_indexed = lookup && lookup->scheme == StorageScheme::sparse;
  return is_counter() ? 0 : elements * (size_of(type) + (is_indexed ? Index{sizeof(int)} : 0));
}

bool ArrayRef::is_one_line() const {
  return !packed && !write_mask &&
         (shape().rows == 1 || shape().cols == 1 ||
          strided.col_stride == shape().rows * strided.row_stride);
}

ArrayRef ArrayRef::flipped(Flip flip) const {
  ArrayRef ref = *this;
  if (flip.transposed && !packed) {
    ref.strided = strided.transposed();
  }
  if (flip.transposed && ref.write_mask) {
    ref.write_mask->triangle = opposite(ref.write_mask->triangle);
  }
  ref.conjugated = is_complex(type) && conjugated != flip.conjugated;
  return ref;
}

ArrayRef ArrayRef::shifted(Index elements) const {
  ArrayRef ref = *this;
  if (ref.lookup) {
    ref.lookup->first += elements;
    return ref;
  }
  ref.address.offset += elements * size_of(type);
  ref.alignment = std::gcd(alignment, elements * size_of(type));
  return ref;
}

ArrayRef ArrayRef::part(const Window& window) const {
  ArrayRef ref = shifted(strided.offset(window.top, window.left));
  ref.strided = window.onto(strided);
  return ref;
}

ArrayRef ArrayRef::repeated_over(Shape whole) const {
  ArrayRef ref = *this;
  if (shape().size() == 1) {
    ref.packed.reset();
  }
  if (!ref.packed) {
    ref.strided = {whole, shape().rows == 1 ? 0 : strided.row_stride,
                   shape().cols == 1 ? 0 : strided.col_stride,
                   shape().count == 1 ? 0 : strided.batch_stride};
  }
  return ref;
}

ArrayRef ArrayRef::spread_over_members(Shape whole) const {
  ArrayRef ref = *this;
  ref.strided = {whole, 0, 0, strided.increment()};
  return ref;
}

ArrayRef ArrayRef::reshaped(Shape other) const {
  ArrayRef ref = *this;
  ref.strided = {other, strided.increment(), other.rows * strided.increment()};
  return ref;
}

ArrayRef ArrayRef::as_packed(Triangle triangle) const {
  const Index order = packed_order("pack", shape().size());
  ArrayRef ref = *this;
  ref.strided = {{order, order}, strided.increment(), 0};
  ref.packed = triangle;
  return ref;
}

ArrayRef ArrayRef::masked(Triangular half) const {
  ArrayRef ref = *this;
  ref.write_mask = half;
  return ref;
}

Layout ArrayRef::layout() const {
  if (packed || shape().cols == 1) {
    return col_major;
  }
  const bool by_rows =
      shape().rows == 1 || std::abs(strided.col_stride) < std::abs(strided.row_stride);
  return by_rows ? row_major : col_major;
}

Overlap ArrayRef::overlap_with(const ArrayRef& target) const {
  if (target.address.home == BufferKind::destination) {
    return overlaps && overlaps->contains(target.region) ? overlaps->at(target.region)
                                                         : Overlap::none;
  }
  const bool is_same = address.home == target.address.home && address.slot == target.address.slot;
  return is_same ? Overlap::same_start : Overlap::none;
}

bool ArrayRef::coincides_with(const ArrayRef& target) const {
  return overlap_with(target) == Overlap::same_start && address.offset == target.address.offset &&
         type == target.type && packed == target.packed && !lookup && !is_gathered &&
         jump == target.jump && strided.walks_like(target.strided);
}

}  // namespace lazuli::detail
