#include <lazuli/core/memory.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/gpu.hpp>
#include <lazuli/core/text.hpp>

#include <unistd.h>

#include <cstring>
#include <new>

namespace lazuli::detail {
namespace {

std::shared_ptr<void> allocate_on_host(Index bytes) {
  constexpr std::align_val_t cache_line{64};
  // Linux may grant more than it has, and then kill the process that touches it.
  static const Index installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  void* data = bytes <= installed
                   ? ::operator new(static_cast<std::size_t>(bytes), cache_line, std::nothrow)
                   : nullptr;
  if (data == nullptr) {
    throw OutOfMemory(text("[allocate] the host has no room for ", bytes, " bytes"));
  }
  return {data, [=](void* block) { ::operator delete(block, cache_line); }};
}

}  // namespace

Index bytes_for(Shape shape, ElementType type) {
  if (shape.rows < 0 || shape.cols < 0) {
    throw ShapeError(text("[allocate] a size cannot be negative: ", shape));
  }
  Index bytes = 0;
  if (__builtin_mul_overflow(shape.rows, shape.cols, &bytes) ||
      __builtin_mul_overflow(bytes, shape.count * size_of(type), &bytes)) {
    throw OutOfMemory(text("[allocate] ", shape, " elements are more than 64 bits can address"));
  }
  return bytes;
}

std::shared_ptr<void> allocate_bytes(Device device, Index bytes) {
  require_present(device);
  if (bytes == 0) {
    return nullptr;
  }
  return device.is_gpu() ? gpu::allocate(device, bytes) : allocate_on_host(bytes);
}

void clear_bytes(Device device, void* data, Index bytes) {
  if (bytes == 0) {
    return;
  }
  if (device.is_gpu()) {
    gpu::clear(device, data, bytes);
  } else {
    std::memset(data, 0, static_cast<std::size_t>(bytes));
  }
}

void copy_bytes(Device to_device, void* to, Device from_device, const void* from, Index bytes) {
  if (bytes == 0) {
    return;
  }
  if (to_device.is_gpu() || from_device.is_gpu()) {
    gpu::copy(to_device, to, from_device, from, bytes);
  } else {
    std::memcpy(to, from, static_cast<std::size_t>(bytes));
  }
}

}  // namespace lazuli::detail
