// Counts operations by the usual conventions: a complex multiply-add is 8, an FFT is 5 n log2(n) or
// half that for a real signal, and comparisons and selections are none.
#pragma once

#include <lazuli/codegen/element/element_functions.hpp>
#include <lazuli/core/method.hpp>
#include <lazuli/core/transform.hpp>

#include <algorithm>
#include <cmath>

namespace lazuli::detail {

constexpr Index multiply_adds(ElementType type, Index count = 1) {
  return (is_complex(type) ? 8 : 2) * count;
}

constexpr Index flops_of(Function function, ElementType result) {
  if (result == ElementType::boolean || function == Function::where) {
    return 0;
  }
  return is_complex(result) ? 2 : 1;
}

inline double flops_of(Method method, ElementType type, Shape shape) {
  const auto m = static_cast<double>(std::max(shape.rows, shape.cols));
  const auto n = static_cast<double>(std::min(shape.rows, shape.cols));
  const MethodEntry& entry = entry_of(method);
  return static_cast<double>(multiply_adds(type)) * n * n * (m * entry.for_m + n * entry.for_n);
}

inline double flops_of(Transform transform, const Signals& signals) {
  const bool is_real = transform == Transform::from_real || transform == Transform::to_real;
  return (is_real ? 2.5 : 5) * static_cast<double>(signals.shape.size()) *
         std::log2(static_cast<double>(std::max<Index>(signals.length(), 1)));
}

}  // namespace lazuli::detail
