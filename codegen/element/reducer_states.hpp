// Finds the type of a reducer's state from values that are known only at run time.
#pragma once

#include <lazuli/codegen/element/reducer.hpp>
#include <lazuli/core/error.hpp>

namespace lazuli::detail {

// Returns use(state, term), with a zero of each type.
template <class Result, class Use>
Result with_state(Reducer reducer, ElementType type, const Use& use) {
  return with_element_type(type, [&]<class E>(E /*zero*/) -> Result {
#define LAZULI_STATE_CASE(name, ...)                                                          \
  if constexpr (!is_half_v<E> && is_in(entry_of(Reducer::name).domain, element_type_of<E>)) { \
    if (reducer == Reducer::name) {                                                           \
      return use(device::name##_state<Computed<E>, Real<E>>{}, Computed<E>{});                \
    }                                                                                         \
  }
    LAZULI_REDUCERS(LAZULI_STATE_CASE)
#undef LAZULI_STATE_CASE
    throw Error("[reduce] internal error: its terms have a type that it does not take");
  });
}

}  // namespace lazuli::detail
