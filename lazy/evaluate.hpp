// Hands a tree to the compiled library.
#pragma once

#include <lazuli/lazy/schedule.hpp>

namespace lazuli::detail {

// A tree's Formula. It points into the tree, which must outlive it.
template <class Root>
class Flattened {
 public:
  explicit Flattened(const Root& tree) : extent_(tree.extent()) {
    Argument* next = arguments_.data();
    gather(tree, next);
  }

  [[nodiscard]] Formula formula() const { return {schedule_of<Root>.view(), arguments_, extent_}; }

 private:
  std::array<Argument, Syntax<Root>::slots> arguments_;
  const Extent& extent_;
};

template <Element T, Rank R, Expression E>
constexpr void check_assignable() {
  using From = typename E::value_type;
  static_assert(R == E::rank || (R == Rank::matrix && is_vector(E::rank)),
                "lazuli: the two sides of this assignment differ in rank; a Vector takes a column "
                "(turn a row with .t()), a Scalar a scalar, and a Matrix a matrix or a vector");
  static_assert(std::same_as<Real<T>, Real<From>>,
                "lazuli: float and double operands do not mix; give both the same precision");
  static_assert(is_complex_v<T> || !is_complex_v<From>,
                "lazuli: a complex result cannot be assigned to real elements; make the "
                "destination std::complex");
}

template <Element T, Rank R, Expression E>
void assign(Region& destination, Freedom freedom, const E& e) {
  check_assignable<T, R, E>();
  assign(destination, freedom, Flattened(tree_of(e)).formula());
}

template <Element T, Numeric N>
void fill(Region destination, const N& number) {
  static_assert(is_complex_v<T> || !is_complex_v<N>,
                "lazuli: a complex number cannot be assigned to real elements; make the "
                "destination std::complex");
  assign(destination, Freedom::elements,
         Flattened(make_number<T>(number, destination.extent())).formula());
}

// The elements of `e`, computed now unless they are stored already.
template <Expression E>
Region evaluate(const E& e) {
  if constexpr (Tree<E>::Tag::operation == Operation::operand) {
    return hana::at_c<0>(tree_of(e).children());
  } else {
    using T = typename E::value_type;
    Region result = Region::unallocated({}, element_type_of<T>, col_major, e.device());
    assign<T, E::rank>(result, Freedom::shape_and_device, e);
    return result;
  }
}

}  // namespace lazuli::detail
