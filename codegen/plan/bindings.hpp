// Gives a plan's addresses and coefficients their values for one run.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

#include <functional>

namespace lazuli::detail {

struct Bindings {
  std::byte* destination;
  Arguments arguments;
  std::byte* temporaries;
  std::span<const Index> temporary_offsets;

  template <class T = void>
  [[nodiscard]] T* pointer(const Address& address) const {
    return reinterpret_cast<T*>(start_of(address) + address.offset);
  }

  template <Element T>
  [[nodiscard]] T value(const Coefficient& coefficient) const {
    return narrow<T>(coefficient.value(arguments));
  }

 private:
  [[nodiscard]] std::byte* start_of(const Address& address) const {
    switch (address.home) {
      case Home::destination:
        return destination;
      case Home::operand:
        return std::get<const Region*>(arguments[address.slot])->first();
      case Home::temporary:
        break;
    }
    return temporaries + temporary_offsets[address.slot];
  }
};

// A plan's steps, made ready by a back end.
using Runner = std::function<void(const Bindings&)>;

}  // namespace lazuli::detail
