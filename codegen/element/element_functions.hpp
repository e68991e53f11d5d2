// What the host knows of the rows of functions.cuh, and of users' functions.
#pragma once

#include <lazuli/codegen/element/functions.cuh>
#include <lazuli/core/element.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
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

// The types that a function computes in. Its operands are converted to one of them.
enum class Domain : std::uint8_t {
  any,
  numbers,  // Index, real or complex
  ordered,  // Index or real
  floats,   // real or complex
  reals,
  indices,
  truths,
};

constexpr bool is_in(Domain domain, ElementType type) {
  switch (domain) {
    case Domain::any:
      return true;
    case Domain::numbers:
      return type != ElementType::boolean;
    case Domain::ordered:
      return type != ElementType::boolean && !is_complex(type);
    case Domain::floats:
      return !is_integer(type);
    case Domain::reals:
      return !is_integer(type) && !is_complex(type);
    case Domain::indices:
      return type == ElementType::index;
    case Domain::truths:
      break;
  }
  return type == ElementType::boolean;
}

// The type of its result, given the one that it computes in.
enum class Yield : std::uint8_t { same, real, complex, truth, index, float32, float64 };

constexpr ElementType yielded(Yield yield, ElementType working) {
  // clang-format off
  switch (yield) {
    case Yield::real:    return real_type(working);
    case Yield::complex: return complex_type(working);
    case Yield::truth:   return ElementType::boolean;
    case Yield::index:   return ElementType::index;
    case Yield::float32: return ElementType::float32;
    case Yield::float64: return ElementType::float64;
    case Yield::same:    break;
  }
  // clang-format on
  return working;
}

enum class Function : std::uint8_t {
#define LAZULI_ENUMERATOR(name, ...) name,
  LAZULI_ELEMENT_FUNCTIONS(LAZULI_ENUMERATOR)
#undef LAZULI_ENUMERATOR
};

struct FunctionEntry {
  std::string_view name;
  std::size_t operands;
  Domain domain;
  Yield yield;
};

inline constexpr std::array function_table{
#define LAZULI_ENTRY(name, operands, domain, yield, ...) \
  FunctionEntry{#name, operands, Domain::domain, Yield::yield},
    LAZULI_ELEMENT_FUNCTIONS(LAZULI_ENTRY)
#undef LAZULI_ENTRY
};

constexpr const FunctionEntry& entry_of(Function function) {
  return function_table[static_cast<std::size_t>(function)];
}

inline constexpr std::size_t most_operands = 6;

struct SlopeReader;

// A LAZULI_FUNCTION for operands of one type.
struct UserFunction {
  FunctionEntry entry;
  std::string_view parameters;  // their names, between commas
  std::string_view body;
  BlockOperation on_cpu;
  void (*show_slopes)(SlopeReader&);  // those of its LAZULI_DERIVATIVE, if it has one
};

// An element as the functions take it. It has the same bits.
template <class T>
using Computed = std::conditional_t<is_complex_v<T>, device::Complex<Real<T>>, T>;

}  // namespace lazuli::detail
