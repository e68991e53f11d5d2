// The loop that runs an element function on the CPU, built in or the user's.
#pragma once

#include <lazuli/core/shape.hpp>

#include <utility>

namespace lazuli::detail {

// Computes `size` elements. The result may be one of the operands.
using BlockOperation = void (*)(void* result, const void* const* operands, Index size);

template <auto Form, class Result, class... Operands>
void for_each_element(void* result, const void* const* operands, Index size) {
  const auto loop = [size](Result* results, const Operands*... arrays) {
    for (Index k = 0; k < size; ++k) {
      results[k] = Form(arrays[k]...);
    }
  };
  [&]<std::size_t... K>(std::index_sequence<K...>) {
    loop(static_cast<Result*>(result), static_cast<const Operands*>(operands[K])...);
  }(std::index_sequence_for<Operands...>{});
}

}  // namespace lazuli::detail
