// What the host knows of the rows of reducers.cuh.
#pragma once

#include <lazuli/codegen/element/element_functions.hpp>
#include <lazuli/codegen/element/reducers.cuh>

#include <bit>

namespace lazuli::detail {

enum class Reducer : std::uint8_t {
#define LAZULI_ENUMERATOR(name, ...) name,
  LAZULI_REDUCERS(LAZULI_ENUMERATOR)
#undef LAZULI_ENUMERATOR
};

struct ReducerEntry {
  enum class Yield : std::uint8_t { same, real, position };
  enum class OfNothing : std::uint8_t { zero, one, nan, refused };

  std::string_view name;
  Domain domain;
  Yield yield;
  OfNothing of_nothing;
};

inline constexpr std::array reducer_table{
#define LAZULI_ENTRY(name, domain, yield, of_nothing, ...)        \
  ReducerEntry{#name, Domain::domain, ReducerEntry::Yield::yield, \
               ReducerEntry::OfNothing::of_nothing},
    LAZULI_REDUCERS(LAZULI_ENTRY)
#undef LAZULI_ENTRY
};

constexpr const ReducerEntry& entry_of(Reducer reducer) {
  return reducer_table[static_cast<std::size_t>(reducer)];
}

constexpr bool finds_position(Reducer reducer) {
  return entry_of(reducer).yield == ReducerEntry::Yield::position;
}

// The type of the result, for terms of the given type.
constexpr ElementType reduced_type(Reducer reducer, ElementType term) {
  if (finds_position(reducer)) {
    return ElementType::index;
  }
  return entry_of(reducer).yield == ReducerEntry::Yield::real ? real_type(term) : term;
}

// Terms that are multiplied by this power of two cannot overflow their sum.
constexpr double weight_in_a_mean(Index count) {
  return 0.5 / static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(count)));
}

}  // namespace lazuli::detail
