// The type and rank that an operation's operands have in common.
#pragma once

#include <lazuli/lazy/node.hpp>

#include <initializer_list>

namespace lazuli::detail {

struct OperandKind {
  ElementType type;
  Rank rank;
  Strength strength;
};

template <class X>
constexpr OperandKind kind_of() {
  if constexpr (Expression<X>) {
    return {element_type_of<typename X::value_type>, X::rank, strength_of<X>()};
  } else if constexpr (std::integral<X>) {
    return {std::same_as<X, bool> ? ElementType::boolean : ElementType::index, Rank::scalar,
            Strength::integer};
  } else {
    return {is_complex_v<X> ? ElementType::complex128 : ElementType::float64, Rank::scalar,
            Strength::number};
  }
}

struct Common {
  ElementType type = ElementType::boolean;
  Rank rank = Rank::scalar;
  bool mixes_precisions = false;
  bool mixes_ranks = false;
};

constexpr Common common_to(std::initializer_list<OperandKind> operands) {
  Strength strongest = Strength::integer;
  bool complex = false;
  Common common;
  for (const auto& [type, rank, strength] : operands) {
    if (strength > strongest || common.type == ElementType::boolean) {
      strongest = strength;
      common.type = real_type(type);
    }
    complex = complex || is_complex(type);
    // A matrix is shared by all the members of a batch.
    const Rank lower = std::min(rank, common.rank);
    common.mixes_ranks = common.mixes_ranks || (is_vector(lower) && rank != common.rank);
    // After a mistake the rank stays, which spares the user a second error.
    common.rank = common.mixes_ranks ? common.rank : std::max(rank, common.rank);
  }
  for (const auto& [type, rank, strength] : operands) {
    const bool insists = strength == strongest && strength >= Strength::scalar;
    common.mixes_precisions =
        common.mixes_precisions || (insists && real_type(type) != common.type);
  }
  common.mixes_precisions = common.mixes_precisions || (complex && is_half(common.type));
  common.type = complex ? complex_type(common.type) : common.type;
  return common;
}

template <class... Xs>
constexpr Common common_of() {
  constexpr Common common = common_to({kind_of<Plain<Xs>>()...});
  static_assert(!common.mixes_precisions,
                "lazuli: two precisions do not mix; convert one with cast<T>(e)");
  return common;
}

// A mask counts as Index, and an Index as double, where the domain has no room for it.
constexpr ElementType promoted(ElementType type, Domain domain) {
  if (domain == Domain::truths || is_in(domain, type) || !is_integer(type)) {
    return type;
  }
  return is_in(domain, ElementType::index) ? ElementType::index : ElementType::float64;
}

template <Domain D, ElementType Common>
constexpr ElementType working_type() {
  constexpr ElementType type = promoted(Common, D);
  static_assert(D != Domain::truths || type == ElementType::boolean,
                "lazuli: logic needs bool elements; make them with a comparison, such as A != 0");
  static_assert(D == Domain::truths || is_in(D, type),
                "lazuli: this needs real elements; take real(e), imag(e) or abs(e) first");
  return type;
}

}  // namespace lazuli::detail
