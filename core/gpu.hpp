// What the core needs from a GPU. gpu_cuda.cpp provides it, or gpu_absent.cpp without a toolkit.
#pragma once

#include <lazuli/core/device.hpp>
#include <lazuli/core/shape.hpp>

#include <memory>
#include <string>

namespace lazuli::detail::gpu {

int count();
// How many GPUs there are, or why there are none, for error messages.
std::string inventory();
// Managed memory counts as the GPU's and pinned memory as the CPU's.
Device owner_of(const void* pointer);

// From the device's stream-ordered pool.
std::shared_ptr<void> allocate(Device device, Index bytes);
void clear(Device device, void* data, Index bytes);
// At least one side is a GPU. Waits only if the other is the host.
void copy(Device to_device, void* to, Device from_device, const void* from, Index bytes);

void synchronize();
void release_pooled_memory();

}  // namespace lazuli::detail::gpu
