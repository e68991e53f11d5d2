// The work of a step, by the usual conventions: a complex multiply-add is 8 operations, an FFT
// 5 n log2(n) or half that for a real signal, and comparisons and selections are none.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

Index flops_of(const StepData& step);

Index flops_of(Function function, ElementType result);
double flops_of(Method method, ElementType type, Shape shape);
double fft_flops(Transform transform, const Signals& signals);
constexpr double multiply_add(ElementType type) { return is_complex(type) ? 8 : 2; }

// The fewest that it can move: each input read once, and the output written once.
Index bytes_of(const StepData& step);

inline constexpr double launch_micros = 4;
inline constexpr double bytes_per_micro = 3e6;

// On an H100, roughly: good only for telling whether a rewrite trades arithmetic for something
// worse.
double estimated_micros(const StepData& step);

}  // namespace lazuli::detail
