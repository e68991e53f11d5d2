// Lets the compiler check that the host lays out each argument as the kernel declares it.
#pragma once

#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device {

using Pointer = decltype(nullptr);

// Whether a T has just these members, in this order. Nested members count one by one.
template <class T, Index Bytes, class... Members>
inline constexpr bool is_made_of =
    sizeof(T) == Bytes && requires(Members... members) { T{members...}; };

}  // namespace lazuli::detail::device
