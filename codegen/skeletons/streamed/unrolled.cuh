// Elementwise formulas that a thread computes for all its elements of a tile at once.
#pragma once
#include <lazuli/codegen/skeletons/common/access.cuh>

namespace lazuli::detail::device::streamed {

// load(i, j) reads the inputs of one element. What it gives is called on `element` later, and holds
// nothing but their values, so that dozens of them fit in registers.
template <class Element, class Load>
struct Unrolled {
  Element element;
  Load load;

  [[nodiscard]] __device__ auto at(Index i, Index j) const { return load(i, j)(element); }
};

template <class Element, class... Values>
__device__ auto loaded(Values... values) {
  return [=](const Element& element) { return element(values...); };
}

template <class Element, class... Inputs>
__device__ auto unrolled(Element element, Inputs... inputs) {
  const auto load = [=]([[maybe_unused]] Index i, [[maybe_unused]] Index j) {
    return loaded<Element>(load_run<1>(inputs, i, j).at[0]...);
  };
  return Unrolled<Element, decltype(load)>{element, load};
}

// start(k) gives a function that finishes its work, and this gives one that finishes all of it.
template <int Count, int First = 0, class Start, class... Finish>
__device__ auto started(const Start& start, const Finish&... finish) {
  if constexpr (First < Count) {
    return started<Count, First + 1>(start, finish..., start(First));
  } else {
    return [=] { (finish(), ...); };
  }
}

}  // namespace lazuli::detail::device::streamed
