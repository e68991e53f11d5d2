// One instruction of an element program over a block of elements, as a vectorised Eigen call.
#pragma once

#include <lazuli/codegen/kernels/program.hpp>
#include <lazuli/core/shape.hpp>

namespace lazuli::detail::cpu_backend {

// `result` may be `a` or `b`. A function of one operand ignores `b`.
using BlockOperation = void (*)(void* result, const void* a, const void* b, Index size);

// For an instruction of `program` that converts or applies a function.
BlockOperation operation_for(const Instruction& instruction, const Program& program);

}  // namespace lazuli::detail::cpu_backend
