// The door from typed expressions to compiled code.
#pragma once

#include <lazuli/codegen/plan/formula.hpp>
#include <lazuli/codegen/plan/plan.hpp>

#include <optional>

namespace lazuli {

// Waits for the GPUs, then frees pooled memory, plans, FFT plans and loaded kernels.
void release_caches();

namespace detail {

// What an assignment may change about its destination.
enum class Freedom : std::uint8_t {
  elements,          // a view
  shape,             // an array
  shape_and_device,  // an array that has not had a value yet
};

// If this throws, the destination is as it was.
void assign(Region& destination, Freedom freedom, const Formula& formula);

Plan explain(const Region& destination, Freedom freedom, const Formula& formula,
             std::optional<Target> target);

// Copies between regions of one shape, on any devices.
void copy_elements(const Region& from, const Region& to);

// A tight copy.
Region copy_to(const Region& from, Device device, Layout layout);

}  // namespace detail
}  // namespace lazuli
