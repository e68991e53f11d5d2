// Hands a tree to the compiled library.
#pragma once

#include <lazuli/lazy/builders.hpp>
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

  [[nodiscard]] Formula formula() const { return {flat_tree_of<Root>.view(), arguments_, extent_}; }

 private:
  std::array<Argument, Syntax<Root>::slots> arguments_;
  const Extent& extent_;
};

template <Element T, Rank R, Expression E>
constexpr void check_assignable() {
  using From = typename E::value_type;
  static_assert(R == E::rank || (R == Rank::matrix && is_vector(E::rank)),
                "lazuli: the two sides of this assignment differ in rank; a Vector takes a column "
                "(turn a row with .t()), a Scalar a scalar, a Batch a batch, and a Matrix a matrix "
                "or a vector");
  static_assert(
      FloatingElement<T> || std::same_as<T, From> || std::same_as<From, bool>,
      "lazuli: this result does not fit Index or bool elements; convert it with cast<T>(e)");
  static_assert(!FloatingElement<T> || strength_of<E>() < Strength::scalar ||
                    std::same_as<Real<T>, Real<From>>,
                "lazuli: two precisions do not mix; convert one with cast<T>(e)");
  static_assert(is_complex_v<T> || !is_complex_v<From>,
                "lazuli: a complex result cannot be assigned to real elements; make the "
                "destination std::complex");
}

template <class Root>
void execute_one(Storage& destination, const Root& tree) {
  const Flattened<Root> flattened(tree);
  const Request request{&destination, flattened.formula()};
  execute({&request, 1});
}

// What is assigned to the destination's storage, so that the destination becomes `e`.
template <Destination D, Expression E>
decltype(auto) right_side(const D& destination, E&& e) {
  check_assignable<ValueOf<D>, rank_of<D>, Plain<E>>();
  if constexpr (Stored<D>) {
    return tree_of(std::forward<E>(e));
  } else {
    return destination.into_storage(std::forward<E>(e));
  }
}

template <Element T, Rank R, Expression E>
void assign(Storage& destination, const E& e) {
  check_assignable<T, R, E>();
  execute_one(destination, tree_of(e));
}

template <Element T, Numeric N>
void fill(const Region& region, const N& number) {
  Storage destination{region};
  execute_one(destination, make_constant<T, Rank::matrix>(region.shape(), number));
}

// Where a new array for `e` goes.
template <Expression E>
Device placement_of(const E& e) {
  return placement_of(Flattened<Tree<E>>(tree_of(e)).formula(), e.extent().shape);
}

// The elements of `e`, computed now unless they are stored already.
template <Expression E>
Region evaluate(const E& e) {
  if constexpr (Tree<E>::Tag::operation == Operation::operand) {
    return hana::at_c<0>(tree_of(e).children());
  } else {
    using T = typename E::value_type;
    Storage result{Region::unallocated({}, element_type_of<T>, col_major, Device::cpu()),
                   Resizable::shape_and_device};
    assign<T, E::rank>(result, e);
    return result.region;
  }
}

}  // namespace lazuli::detail
