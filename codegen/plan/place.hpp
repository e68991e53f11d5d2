// Where a plan finds a value. Plans hold no pointers, so one serves many statements.
#pragma once

#include <lazuli/codegen/plan/schedule.hpp>
#include <lazuli/core/overlap.hpp>

#include <optional>

namespace lazuli::detail {

enum class Home : std::uint8_t { destination, operand, temporary };

struct Address {
  Home home;
  std::size_t slot = 0;  // which operand or temporary
  Index offset = 0;      // in bytes, from its first element

  bool operator==(const Address&) const = default;
};

// The widest load of a GPU thread, in bytes. Alignment beyond it changes no plan.
inline constexpr Index widest_access = 16;

Index alignment_of(const Region& region);

struct Place {
  Address address;
  ElementType type;
  Strided strided;
  Index alignment = widest_access;
  // A symmetric matrix in packed storage. Its row stride is then the packed vector's increment.
  std::optional<Triangle> packed = std::nullopt;
  bool conjugated = false;
  Overlap overlap = Overlap::none;  // of an operand with the destination

  [[nodiscard]] const Shape& shape() const { return strided.shape; }
  [[nodiscard]] Index bytes() const;
  [[nodiscard]] Place flipped(Flip flip) const;
  [[nodiscard]] Place transposed() const { return flipped({.transposed = true}); }
  [[nodiscard]] Place shifted(Index elements) const;
  [[nodiscard]] Place part(const Window& window) const;
  // This vector, as the matrix that it packs.
  [[nodiscard]] Place as_packed(Triangle triangle) const;
  // The order in which its elements lie in memory.
  [[nodiscard]] Layout grain() const;
  // Whether element (i, j) of this is stored in element (i, j) of `target`, for all i and j.
  [[nodiscard]] bool coincides_with(const Place& target) const;
};

}  // namespace lazuli::detail
