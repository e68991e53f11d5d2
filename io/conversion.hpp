// Turns the numbers that a file holds into the elements that were asked for.
#pragma once

#include <lazuli/core/element.hpp>

#include <cstddef>
#include <optional>

namespace lazuli::detail {

// A real number in this machine's byte order. A complex one is two of them.
struct Storable {
  enum class Kind : std::uint8_t { floating, signed_integer, unsigned_integer };

  Kind kind;
  Index bytes;

  bool operator==(const Storable&) const = default;
};

// Of an element's real part. bfloat16 has none.
Storable storable_of(ElementType type);

// Writes `count` numbers, `step` apart, as the real type `to`. Floating types round; a number that
// would overflow, or that an Index or a bool cannot hold exactly, stops it and gives its position.
std::optional<Index> convert_numbers(Storable from, const std::byte* numbers, Index count,
                                     ElementType to, std::byte* converted, Index step);

// Completes "element 3 ..." for such a number.
const char* misfit_of(ElementType type);

}  // namespace lazuli::detail
