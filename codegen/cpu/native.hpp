// A plan's arguments as CBLAS and LAPACKE take them.
#pragma once

#include <lazuli/codegen/steps/bindings.hpp>

#include <cblas.h>

#include <limits>
#include <tuple>

namespace lazuli::detail::cpu_backend {

// The libraries count in int.
inline constexpr Index most_for_blas = std::numeric_limits<int>::max();

// For a size that is known to be within that limit.
constexpr int narrowed(Index size) { return static_cast<int>(size); }

// A family has the routines for float, double and their complex types, as ElementType orders them.
template <Element T>
auto routine_for(const auto& family) {
  return std::get<static_cast<std::size_t>(element_type_of<T>)>(family);
}

// CBLAS takes a real coefficient by value, and a complex one by address.
template <Element T>
auto native(const T& coefficient) {
  if constexpr (is_complex_v<T>) {
    return &coefficient;
  } else {
    return coefficient;
  }
}

inline CBLAS_TRANSPOSE native(Op op) {
  if (op == Op::none) {
    return CblasNoTrans;
  }
  return op == Op::transpose ? CblasTrans : CblasConjTrans;
}

inline CBLAS_UPLO native(Triangle triangle) { return triangle == upper ? CblasUpper : CblasLower; }
inline CBLAS_SIDE native(Side side) { return side == Side::left ? CblasLeft : CblasRight; }
inline CBLAS_DIAG native(Diag diag) { return diag == Diag::unit ? CblasUnit : CblasNonUnit; }

}  // namespace lazuli::detail::cpu_backend
