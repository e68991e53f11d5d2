// Raw bytes on either kind of device.
#pragma once

#include <lazuli/core/device.hpp>
#include <lazuli/core/element.hpp>
#include <lazuli/core/shape.hpp>

#include <memory>

namespace lazuli::detail {

// Throws a ShapeError for a negative size, and OutOfMemory if the product overflows.
Index bytes_for(Shape shape, ElementType type);

// Uninitialised, aligned for any vector instruction, and null for 0 bytes.
std::shared_ptr<void> allocate_bytes(Device device, Index bytes);
void clear_bytes(Device device, void* data, Index bytes);
void copy_bytes(Device to_device, void* to, Device from_device, const void* from, Index bytes);

}  // namespace lazuli::detail
