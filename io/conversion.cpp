#include <lazuli/io/conversion.hpp>

#include <cmath>

namespace lazuli::detail {
namespace {

template <class To, class From>
bool convert_number(From from, To& to) {
  if constexpr (is_half_v<From>) {
    return convert_number(static_cast<float>(from), to);
  } else if constexpr (std::same_as<To, bool>) {
    to = from != 0;
    return from == 0 || from == 1;
  } else if constexpr (std::same_as<To, Index> && std::integral<From>) {
    to = static_cast<Index>(from);  // NOLINT(bugprone-signed-char-misuse,cert-str34-c): a number
    return (to < 0) == (from < 0);
  } else if constexpr (std::same_as<To, Index>) {
    to = from >= -0x1p63 && from < 0x1p63 ? static_cast<Index>(from) : 0;
    return static_cast<From>(to) == from;
  } else {
    to = static_cast<To>(from);
    return !std::isinf(static_cast<double>(to)) || std::isinf(from);
  }
}

// Calls visit with the type of that size.
template <class... Types, class Visitor>
void with_size(Index bytes, const Visitor& visit) {
  ((sizeof(Types) == bytes ? visit(Types{}) : void()), ...);
}

}  // namespace

Storable storable_of(ElementType type) {
  const auto integer = type == ElementType::index ? Storable::Kind::signed_integer
                                                  : Storable::Kind::unsigned_integer;
  return {is_integer(type) ? integer : Storable::Kind::floating, size_of(real_type(type))};
}

std::optional<Index> convert_numbers(Storable from, const std::byte* numbers, Index count,
                                     ElementType to, std::byte* converted, Index step) {
  std::optional<Index> misfit;
  const auto convert = [&]<class From>(From /*zero*/) {
    with_element_type(to, [&]<class To>(To /*zero*/) {
      if constexpr (!is_complex_v<To>) {
        const auto* source = reinterpret_cast<const From*>(numbers);
        auto* target = reinterpret_cast<To*>(converted);
        Index k = 0;
        while (k < count && convert_number(source[k], target[k * step])) {
          ++k;
        }
        misfit = k < count ? std::optional(k) : std::nullopt;
      }
    });
  };
  if (from.kind == Storable::Kind::floating) {
    with_size<float16, float, double>(from.bytes, convert);
  } else if (from.kind == Storable::Kind::signed_integer) {
    with_size<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(from.bytes, convert);
  } else {
    with_size<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(from.bytes, convert);
  }
  return misfit;
}

const char* misfit_of(ElementType type) {
  if (is_integer(type)) {
    return type == ElementType::index ? "is not a whole number that an Index holds"
                                      : "is neither 0 nor 1";
  }
  return "is out of range for the elements asked for; load it as double";
}

}  // namespace lazuli::detail
