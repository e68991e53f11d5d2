// The element types, as C++ types and as run-time values.
#pragma once

#include <lazuli/core/half.hpp>
#include <lazuli/core/shape.hpp>

#include <array>
#include <complex>
#include <concepts>
#include <cstdint>
#include <tuple>
#include <type_traits>

namespace lazuli {
namespace detail {

// BLAS's four come first, in its order.
enum class ElementType : std::uint8_t {
  float32,
  float64,
  complex64,
  complex128,
  float16,
  bfloat16,
  index,
  boolean,
};

template <class... Types>
struct TypeList {
  template <class T>
  static constexpr bool has = (std::same_as<T, Types> || ...);

  template <class T>
  static constexpr std::size_t position = [] {
    std::size_t k = 0;
    static_cast<void>(((!std::same_as<T, Types> && ++k != 0) && ...));
    return k;
  }();

  template <std::size_t K>
  using At = std::tuple_element_t<K, std::tuple<Types...>>;
};

using Elements = TypeList<float, double, std::complex<float>, std::complex<double>, float16,
                          bfloat16, Index, bool>;

}  // namespace detail

template <class T>
concept Element = detail::Elements::has<T>;

// Any element but Index and bool.
template <class T>
concept FloatingElement = Element<T> && !std::integral<T>;

// The element of a view, which is const when the view is read-only.
template <class T>
concept ViewElement = Element<std::remove_const_t<T>>;

namespace detail {

template <Element T>
inline constexpr auto element_type_of = static_cast<ElementType>(Elements::position<T>);

template <ElementType Type>
using TypeOf = Elements::At<static_cast<std::size_t>(Type)>;

template <class T>
inline constexpr bool is_complex_v = false;
template <class R>
inline constexpr bool is_complex_v<std::complex<R>> = true;

constexpr bool is_complex(ElementType type) {
  return type == ElementType::complex64 || type == ElementType::complex128;
}

constexpr bool is_half(ElementType type) {
  return type == ElementType::float16 || type == ElementType::bfloat16;
}

constexpr bool is_integer(ElementType type) {
  return type == ElementType::index || type == ElementType::boolean;
}

constexpr bool is_blas_type(ElementType type) { return type <= ElementType::complex128; }

constexpr bool is_double_precision(ElementType type) {
  return type == ElementType::float64 || type == ElementType::complex128;
}

constexpr ElementType real_type(ElementType type) {
  if (!is_complex(type)) {
    return type;
  }
  return is_double_precision(type) ? ElementType::float64 : ElementType::float32;
}

constexpr ElementType complex_type(ElementType type) {
  return is_double_precision(type) || is_integer(type) ? ElementType::complex128
                                                       : ElementType::complex64;
}

// What arithmetic on such elements is done in.
constexpr ElementType computed_type(ElementType type) {
  return is_half(type) ? ElementType::float32 : type;
}

// The precision of one type, complex if `like` is.
constexpr ElementType in_precision(ElementType precision, ElementType like) {
  return is_complex(like) ? complex_type(precision) : real_type(precision);
}

template <Element T>
using Real = TypeOf<real_type(element_type_of<T>)>;

// Calls visit(T{}) with the C++ type that `type` stands for, which is `Last` or comes before it.
template <ElementType Last = ElementType::boolean, class Visitor>
constexpr decltype(auto) with_element_type(ElementType type, const Visitor& visit) {
  if constexpr (Last != ElementType{}) {
    if (type != Last) {
      return with_element_type<static_cast<ElementType>(static_cast<int>(Last) - 1)>(type, visit);
    }
  }
  return visit(TypeOf<Last>{});
}

template <class Visitor>
constexpr decltype(auto) with_blas_type(ElementType type, const Visitor& visit) {
  return with_element_type<ElementType::complex128>(type, visit);
}

inline constexpr auto element_sizes = []<class... Types>(TypeList<Types...> /*list*/) {
  return std::array{Index{sizeof(Types)}...};
}(Elements{});

constexpr Index size_of(ElementType type) { return element_sizes[static_cast<std::size_t>(type)]; }

// Numbers travel in the widest element type, which holds the others exactly.
using Number = std::complex<double>;

template <Element T>
constexpr Number widen(T value) {
  if constexpr (std::same_as<T, Index>) {
    // A large Index has 11 bits more than a double, and they ride in the imaginary part.
    constexpr Index exact = Index{1} << 53;
    const Index low = -exact <= value && value <= exact ? 0 : value & 0x7ff;
    return {static_cast<double>(value - low), static_cast<double>(low)};
  } else if constexpr (is_complex_v<T>) {
    return value;
  } else {
    return static_cast<double>(value);
  }
}

template <Element T>
constexpr T narrow(Number value) {
  if constexpr (std::same_as<T, Index>) {
    return static_cast<Index>(value.real()) + static_cast<Index>(value.imag());
  } else if constexpr (is_complex_v<T>) {
    return static_cast<T>(value);
  } else {
    return static_cast<T>(value.real());
  }
}

}  // namespace detail
}  // namespace lazuli
