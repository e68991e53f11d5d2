// Picks a generated kernel's variant from the shapes, strides and alignment of its arrays.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

#include <span>

namespace lazuli::detail {

// All the places have the output's shape, and the output runs down its columns.
ElementwiseKernel tune_elementwise(const Place& output, std::span<const Place> inputs,
                                   Program program);

PackedKernel tune_packed(ElementType type, Triangle triangle, Index order);

}  // namespace lazuli::detail
