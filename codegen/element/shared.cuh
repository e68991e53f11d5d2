// Some device headers are also plain C++, so that both back ends compute with the same code.
// The printer defines LAZULI_KERNEL at the top of each kernel's source.
#pragma once

#ifdef LAZULI_KERNEL
#define LAZULI_SHARED __device__
#define LAZULI_ALIGN_ON_GPU(bytes) alignas(bytes)
#else
#include <math.h>    // NOLINT(modernize-deprecated-headers): a GPU's overloads are global too
#include <string.h>  // NOLINT(modernize-deprecated-headers)
#define LAZULI_SHARED
#define LAZULI_ALIGN_ON_GPU(bytes)
#endif

namespace lazuli::detail::device {

using Index = long;

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

}  // namespace lazuli::detail::device
