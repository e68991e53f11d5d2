// How a kernel reads an array at positions that it has computed.
#pragma once
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/steps/shared/table.cuh>

namespace lazuli::detail::device {

template <class T>
__device__ T at_offset(const Array<T>& array, Index offset) {
  return array.data[offset];
}

__device__ inline Index at_offset(const Counter& counter, Index offset) {
  return counter.first + offset;
}

template <class T, class Matrix>
__device__ T at_offset(const LookedUp<T, Matrix>& array, Index offset) {
  return element_at(array.matrix, array.positions.first + offset);
}

template <class Steps>
__device__ Steps with_strides(Steps steps, Index down, Index across) {
  steps.row_stride = down;
  steps.col_stride = across;
  return steps;
}

template <class Elements>
struct Table {
  Elements elements;
  TableBounds bounds;

  template <class... Positions>
  __device__ auto operator()(Positions... position) const {
    return bounds.gather([this](Index offset) { return at_offset(elements, offset); }, position...);
  }
};

template <class Elements>
__device__ Table<Elements> table_of(Elements elements, TableBounds bounds) {
  return {elements, bounds};
}

}  // namespace lazuli::detail::device
