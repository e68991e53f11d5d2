// The element types, as C++ types and as run-time values.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace lazuli {

template <class T>
concept Element = std::same_as<T, float> || std::same_as<T, double> ||
                  std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

// The element of a view, which is const when the view is read-only.
template <class T>
concept ViewElement = Element<std::remove_const_t<T>>;

namespace detail {

enum class ElementType : std::uint8_t { float32, float64, complex64, complex128 };

template <class T>
inline constexpr bool is_complex_v = false;
template <class R>
inline constexpr bool is_complex_v<std::complex<R>> = true;

template <Element T>
using Real = decltype(std::real(T{}));

constexpr ElementType element_type(bool complex, bool double_precision) {
  using enum ElementType;
  if (complex) {
    return double_precision ? complex128 : complex64;
  }
  return double_precision ? float64 : float32;
}

template <Element T>
inline constexpr ElementType element_type_of =
    element_type(is_complex_v<T>, std::same_as<Real<T>, double>);

constexpr bool is_complex(ElementType type) {
  return type == ElementType::complex64 || type == ElementType::complex128;
}

constexpr bool is_double_precision(ElementType type) {
  return type == ElementType::float64 || type == ElementType::complex128;
}

// Calls visit(T{}) with the C++ type that `type` stands for.
template <class Visitor>
constexpr decltype(auto) with_element_type(ElementType type, const Visitor& visit) {
  switch (type) {
    case ElementType::float32:
      return visit(float{});
    case ElementType::float64:
      return visit(double{});
    case ElementType::complex64:
      return visit(std::complex<float>{});
    case ElementType::complex128:
      break;
  }
  return visit(std::complex<double>{});
}

constexpr std::int64_t size_of(ElementType type) {
  return with_element_type(type, [](auto zero) { return std::int64_t{sizeof zero}; });
}

// Numbers travel in the widest element type, which holds the others exactly.
using Number = std::complex<double>;

template <Element T>
constexpr T narrow(Number value) {
  if constexpr (is_complex_v<T>) {
    return static_cast<T>(value);
  } else {
    return static_cast<T>(value.real());
  }
}

}  // namespace detail
}  // namespace lazuli
