#include <lazuli/core/region.hpp>

#include <lazuli/core/buffer.hpp>
#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/overlap.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace lazuli::detail {
namespace {

// An empty view may start where an allocation ends, and CUDA knows nothing of that address.
Device lender_of_nothing(const void* data) {
  if (data == nullptr) {
    return default_device();
  }
  const Device device = gpu::owner_of(data);
  return device.is_gpu() ? device : gpu::owner_of(static_cast<const std::byte*>(data) - 1);
}

// Checks what can be checked of a user's pointer, and finds whose it is.
Device lender_of(const char* operation, const void* data, ElementType type,
                 const Strided& strided) {
  const Shape shape = strided.shape;
  if (shape.rows < 0 || shape.cols < 0) {
    throw ShapeError(text('[', operation, "] a size cannot be negative: ", shape));
  }
  if (shape.empty()) {
    return lender_of_nothing(data);
  }
  const auto reach = [](Index size, Index stride) {
    return static_cast<double>(size) * std::max(std::abs(static_cast<double>(stride)), 1.0);
  };
  // Leaves room to multiply any offset by an element's size.
  constexpr double limit = 0x1p56;
  if (reach(shape.rows, strided.row_stride) + reach(shape.cols, strided.col_stride) +
              reach(shape.count, strided.batch_stride) >
          limit ||
      reach(shape.rows, shape.cols) > limit) {
    throw ShapeError(text('[', operation, "] ", shape, " with these strides passes 2^56 elements"));
  }
  if (data == nullptr) {
    throw ShapeError(text('[', operation, "] a null pointer cannot hold ", shape, " elements"));
  }
  const Device device = gpu::owner_of(data);
  // C++ aligns a complex number like its parts. A GPU faults on that, and stays unusable.
  const auto alignment = static_cast<std::uintptr_t>(size_of(type));
  if (device.is_gpu() && reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    throw DeviceError(text('[', operation, "] on a GPU these elements need an address that is a ",
                           "multiple of ", alignment, ", and ", data, " is not"));
  }
  return device;
}

}  // namespace

Index bytes_for(Shape shape, ElementType type) {
  if (shape.rows < 0 || shape.cols < 0 || shape.count < 0) {
    throw ShapeError(text("[allocate] a size cannot be negative: ", shape));
  }
  Index bytes = 0;
  if (__builtin_mul_overflow(shape.rows, shape.cols, &bytes) ||
      __builtin_mul_overflow(bytes, size_of(type), &bytes) ||
      __builtin_mul_overflow(bytes, shape.count, &bytes)) {
    throw OutOfMemory(text("[allocate] ", shape, " elements are more than 64 bits can address"));
  }
  return bytes;
}

Region::Region(const void* first, const Strided& strided, ElementType type, Layout layout,
               Device device)
    // Constness is kept by the typed views above this class.
    : first_(static_cast<std::byte*>(const_cast<void*>(first))),
      strided_(strided),
      type_(type),
      layout_(layout),
      device_(device) {}

Region Region::unallocated(Shape shape, ElementType type, Layout layout, Device device) {
  Region region(nullptr, tight(shape, layout), type, layout, device.split_over(nullptr));
  if (device.group() != nullptr) {
    region.deal_out(device);
  }
  return region;
}

Region Region::uninitialised(Shape shape, ElementType type, Layout layout, Device device) {
  const Index bytes = bytes_for(shape, type);
  Region region = unallocated(shape, type, layout, device);
  require_present(device);
  if (region.split_) {
    region.allocate_own_part();
    return region;
  }
  region.owner_ = std::make_shared<Buffer>(device, bytes);
  region.first_ = region.owner_->data();
  return region;
}

Region Region::zeros(Shape shape, ElementType type, Layout layout, Device device) {
  Region region = uninitialised(shape, type, layout, device);
  region.owner_->clear();
  return region;
}

Region Region::borrow_matrix(const void* data, ElementType type, Shape shape, Layout layout,
                             Index ld, Access access) {
  const bool by_rows = layout == row_major;
  const Index line = by_rows ? shape.cols : shape.rows;
  if (ld < 0 || (ld < line && access == Access::writable && !shape.empty())) {
    throw ShapeError(text("[matrix_view] a ", by_rows ? "row" : "column", "-major ", shape,
                          " matrix needs ld >= ", line, ", not ", ld,
                          "; only a view of const elements may overlap itself"));
  }
  const Strided strided{shape, by_rows ? ld : 1, by_rows ? 1 : ld};
  return {data, strided, type, layout, lender_of("matrix_view", data, type, strided)};
}

Region Region::borrow_vector(const void* lowest, ElementType type, Index size, Index inc) {
  const Strided strided{{size, 1}, inc, 1};
  Region region(lowest, strided, type, col_major, lender_of("vector_view", lowest, type, strided));
  region.first_ -= strided.lowest_offset() * size_of(type);
  return region;
}

Region Region::borrow_batch(const void* data, ElementType type, Shape shape, Layout layout) {
  if (shape.rows < 0 || shape.cols < 0 || shape.count < 0) {
    throw ShapeError(text("[batch_view] a size cannot be negative: ", shape));
  }
  const Index elements = bytes_for(shape, type) / size_of(type);
  return {data, tight(shape, layout), type, layout,
          lender_of("batch_view", data, type, tight({elements, 1}, col_major))};
}

Region Region::borrow_batch(const void* data, ElementType type, Shape shape, Layout layout,
                            Index ld, Index stride, Access access) {
  if (std::min({shape.rows, shape.cols, shape.count, ld, stride}) < 0) {
    throw ShapeError(text("[batch_view] a size or a stride cannot be negative: ", shape,
                          " with ld ", ld, " and stride ", stride));
  }
  const bool by_rows = layout == row_major;
  const Strided strided{shape, by_rows ? ld : 1, by_rows ? 1 : ld, stride};
  const Device device = lender_of("batch_view", data, type, strided);
  if (access == Access::writable && overlaps_itself(strided)) {
    throw ShapeError(text("[batch_view] with ld ", ld, " and stride ", stride, ", the elements of ",
                          shape, " overlap; only a view of const elements may do that"));
  }
  return {data, strided, type, layout, device};
}

Region Region::borrow_strided(const void* first, ElementType type, const Strided& strided,
                              Access access) {
  const auto [shape, down, across, batch_stride] = strided;
  if (shape.count != 1) {
    const Layout layout = across == 1 && shape.cols > 1 ? row_major : col_major;
    Region batch = borrow_batch(first, type, shape, layout);
    if (!shape.empty() && !strided.walks_like(batch.strided())) {
      throw ShapeError(text("[view] the members of a ", shape, " batch must lie one after ",
                            "another, without gaps; make it contiguous first"));
    }
    return batch;
  }
  const Device device = lender_of("view", first, type, strided);
  if (access == Access::writable && overlaps_itself(strided)) {
    throw ShapeError(text("[view] with strides ", down, " and ", across, ", the elements of a ",
                          shape, " array overlap; only a view of const elements may do that"));
  }
  return {first, strided, type, std::abs(across) < std::abs(down) ? row_major : col_major, device};
}

Region Region::borrow_host(const void* data, ElementType type, Shape shape, Layout layout) {
  return {data, tight(shape, layout), type, layout, Device::cpu()};
}

void Region::claim(Access access) const {
  if (owner_) {
    owner_->claim(access);
  }
}

bool Region::is_stale() const { return owner_ && owner_->tenancy.has_ended(term_); }

void Region::require_current() const {
  if (owner_) {
    owner_->tenancy.require_live(term_);
  }
}

void Region::require_readable() const {
  require_current();
  if (is_unwritten()) {
    throw Error(text("[capture] this ", shape(), " array was made inside a capture, so it has no ",
                     "value until that graph has run: replay it first"));
  }
}

void Region::leave(Departure why) const {
  if (is_shared()) {
    owner_->tenancy.end(term_, why);
  }
}

void Region::Former::leave() const {
  if (const std::shared_ptr<Buffer> alive = buffer.lock()) {
    alive->tenancy.end(term, Departure::moved_from);
  }
}

Region::Former Region::change_hands() {
  return {owner_, std::exchange(term_, owner_->tenancy.begin_next())};
}

bool Region::is_newer_than(std::uint64_t serial) const {
  return owner_ && owner_->data() != nullptr && owner_->serial() > serial;
}

bool Region::is_whole_buffer() const {
  return owner_ && (split_ ? split_->is_all : shape().size() * size_of(type_) == owner_->bytes());
}

bool Region::is_unwritten() const { return owner_ && owner_->contents == Contents::unwritten; }

bool Region::is_known_zero() const { return owner_ && owner_->contents == Contents::zero; }

void Region::note_unwritten() const { owner_->contents = Contents::unwritten; }

void Region::note_zero() const { owner_->contents = Contents::zero; }

void Region::note_written() const {
  if (owner_ && owner_->contents != Contents::unknown && is_whole_buffer()) {
    owner_->contents = Contents::unknown;
  }
}

Region Region::member(Index k) const {
  if (k < 0 || k >= shape().count) {
    throw ShapeError(text("[index] there is no member ", k, " in a batch of ", shape().count));
  }
  Region region = *this;
  region.first_ += k * strided_.batch_stride * size_of(type_);
  region.strided_.shape.count = 1;
  if (split_) {
    region.split_ = std::make_shared<const Split>(split_->member(k, type_));
  }
  return region;
}

Region Region::seen_as(const Strided& strided, Layout layout) const {
  Region region = *this;
  region.first_ = first();
  region.strided_ = strided;
  region.layout_ = layout;
  return region;
}

Region Region::unowned() const {
  Region region = *this;
  region.owner_.reset();
  return region;
}

Region Region::kept_by(std::shared_ptr<void> lender) const {
  Region region = *this;
  region.owner_ = std::make_shared<Buffer>(device_, bytes_for(shape(), type_), std::move(lender));
  region.term_ = 0;
  return region;
}

Region Region::part(const Window& window) const {
  Region region = *this;
  region.strided_ = window.onto(strided_);
  if (split_) {
    region.split_ = std::make_shared<const Split>(split_->part(window, type_));
  }
  if (!region.shape().empty()) {
    region.first_ += strided_.offset(window.top, window.left) * size_of(type_);
  }
  return region;
}

}  // namespace lazuli::detail
