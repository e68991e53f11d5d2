// Prints the formulas of a product as the functions that its kernels take.
#pragma once

#include <lazuli/codegen/skeletons/common/launch_builder.hpp>
#include <lazuli/codegen/steps/calls/tiled.hpp>

namespace lazuli::detail {

// A kernel that seldom reads a factor does so by plain strides, and then serves every layout.
enum class Reads : std::uint8_t { often, seldom };

// These define `factors` and `result`. They need `form` and `panel`.
void write_factors(const Stage& left, const Stage& right, Reads reads, LaunchBuilder& launch);
void write_result(const TiledProduct& call, LaunchBuilder& launch);

}  // namespace lazuli::detail
