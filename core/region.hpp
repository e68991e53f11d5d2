// Strided elements in memory, with the element type erased. Every array and view holds one.
#pragma once

#include <lazuli/core/devices/device.hpp>
#include <lazuli/core/element.hpp>
#include <lazuli/core/ranks/runs.hpp>
#include <lazuli/core/shape.hpp>
#include <lazuli/core/tenancy.hpp>
#include <lazuli/core/window.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace lazuli::detail {

// How strongly a value belongs to a device.
enum class DeviceAffinity : std::uint8_t {
  none,   // a number or a generator
  loose,  // an empty array, which fits either device
  firm,
};

// What is known of a value before it is computed.
struct Extent {
  Shape shape;
  Device device = Device::cpu();
  DeviceAffinity affinity = DeviceAffinity::none;

  // Where it is computed, unless its destination says otherwise.
  [[nodiscard]] Device home() const {
    return affinity == DeviceAffinity::none ? default_device() : device;
  }
};

enum class Access : std::uint8_t { read_only, writable };

// Throws a ShapeError for a negative size, and OutOfMemory if the product overflows.
Index bytes_for(Shape shape, ElementType type);

// Linux may grant more memory than it has, and then kill the process that touches it.
bool fits_on_host(Index bytes);
[[noreturn]] void refuse_on_host(const char* operation, Index bytes);

// Calls make(), which allocates so many bytes for another library's container. Throws OutOfMemory.
template <class Make>
auto made_on_host(const char* operation, Index bytes, const Make& make) {
  try {
    if (fits_on_host(bytes)) {
      return make();
    }
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it is thrown as ours below
  }
  refuse_on_host(operation, bytes);
}

// Where an array of that rank goes. A batch is dealt out by its members.
constexpr Device placement_for(Rank rank, Device device) {
  return device.split_over(device.group(), rank == Rank::batch ? Dealt::members : Dealt::rows);
}

class Buffer;

class Region {
 public:
  static Region uninitialised(Shape shape, ElementType type, Layout layout, Device device);
  static Region zeros(Shape shape, ElementType type, Layout layout, Device device);
  // The shape alone, for planning.
  static Region unallocated(Shape shape, ElementType type, Layout layout, Device device);

  // The user's memory, on whichever device the pointer belongs to.
  static Region borrow_matrix(const void* data, ElementType type, Shape shape, Layout layout,
                              Index ld, Access access);
  static Region borrow_vector(const void* lowest, ElementType type, Index size, Index inc);
  static Region borrow_batch(const void* data, ElementType type, Shape shape, Layout layout);
  static Region borrow_batch(const void* data, ElementType type, Shape shape, Layout layout,
                             Index ld, Index stride, Access access);
  // With any strides, from element (0, 0). A batch has no gaps.
  static Region borrow_strided(const void* first, ElementType type, const Strided& strided,
                               Access access);
  // Tight memory that is known to be the host's.
  static Region borrow_host(const void* data, ElementType type, Shape shape, Layout layout);

  // Element (0, 0). These two throw for a split array.
  [[nodiscard]] std::byte* first() const {
    if (split_) {
      refuse_memory();
    }
    return first_;
  }
  [[nodiscard]] std::byte* lowest() const {
    return first() + strided_.lowest_offset() * size_of(type_);
  }
  // The same, to tell arrays apart and to find their overlaps. A split array's have no memory.
  [[nodiscard]] const std::byte* address() const { return first_; }
  [[nodiscard]] const std::byte* lowest_address() const {
    return first_ + strided_.lowest_offset() * size_of(type_);
  }
  [[nodiscard]] const Strided& strided() const { return strided_; }
  [[nodiscard]] const Shape& shape() const { return strided_.shape; }
  [[nodiscard]] ElementType type() const { return type_; }
  [[nodiscard]] Layout layout() const { return layout_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Extent extent() const {
    return {shape(), device_, shape().empty() ? DeviceAffinity::loose : DeviceAffinity::firm};
  }

  // This rank's part of a split array, whose own shape and strides are those of the whole.
  struct Split {
    RankRuns runs;
    Dealt dealt;
    std::byte* first;
    Strided local;
    bool is_all;  // of the array
    // A view with its last row first. The members above then describe it the right way up.
    bool is_upside_down = false;

    [[nodiscard]] Split part(Window window, ElementType type) const;
    [[nodiscard]] Split member(Index k, ElementType type) const;
  };
  [[nodiscard]] const Split* split() const { return split_.get(); }
  // These two also serve for an array that is not split.
  [[nodiscard]] Region local() const;
  [[nodiscard]] std::byte* local_first() const { return split_ ? split_->first : first_; }
  // Of a whole array: the part that this rank would have, if it were split like that.
  [[nodiscard]] Region own_part_as_in(const Split& split) const;
  // Its device, split if it is.
  [[nodiscard]] Device placement() const {
    return split_ ? device_.split_over(split_->runs.group, split_->dealt) : device_;
  }
  [[nodiscard]] bool has_buffer_of(const Region& other) const {
    return owner_ && owner_ == other.owner_;
  }

  // Comes before each use on a GPU, and orders it after other streams' uses of an owned buffer.
  void claim(Access access) const;

  // These throw an Error: if its array has left the buffer, or also if nothing has written it yet.
  void require_current() const;
  void require_readable() const;
  [[nodiscard]] bool is_stale() const;

  // For the region of an array: whether a view, a formula or a graph has its buffer too, and the
  // means to tell them that the array has gone.
  [[nodiscard]] bool is_shared() const { return sharers() > 1; }
  [[nodiscard]] long sharers() const { return owner_.use_count(); }
  void leave(Departure why) const;

  // A buffer that has moved to another array. What was made from the first one follows it, until
  // that array gets another value: nothing can tell which of the two is then meant.
  struct Former {
    std::weak_ptr<Buffer> buffer;
    Tenancy::Term term;

    void leave() const;
  };
  Former change_hands();

  // Whether it has a buffer that was made after the one with this serial number.
  [[nodiscard]] bool is_newer_than(std::uint64_t serial) const;
  [[nodiscard]] bool is_whole_buffer() const;
  [[nodiscard]] bool is_unwritten() const;
  [[nodiscard]] bool is_known_zero() const;
  // These tell what the whole buffer holds. The last does nothing if this is only a part of it.
  void note_unwritten() const;
  void note_zero() const;
  void note_written() const;

  // These share the memory.
  [[nodiscard]] Region member(Index k) const;
  [[nodiscard]] Region part(const Window& window) const;
  [[nodiscard]] Region seen_as(const Strided& strided, Layout layout) const;
  // Of borrowed memory. The lender is let go once the device has finished with the last copy.
  [[nodiscard]] Region kept_by(std::shared_ptr<void> lender) const;
  // It does not keep the memory alive.
  [[nodiscard]] Region unowned() const;

 private:
  Region(const void* first, const Strided& strided, ElementType type, Layout layout, Device device);

  void deal_out(Device placement);
  void allocate_own_part();
  [[noreturn]] void refuse_memory() const;

  std::shared_ptr<Buffer> owner_;  // null for borrowed memory
  std::shared_ptr<const Split> split_;
  std::byte* first_;
  Strided strided_;
  ElementType type_;
  Layout layout_;
  Device device_;
  Tenancy::Term term_ = 0;
};

}  // namespace lazuli::detail
