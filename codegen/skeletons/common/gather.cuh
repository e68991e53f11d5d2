// How a kernel reads an array at positions that it has computed.
#pragma once
#include <lazuli/codegen/element/element.cuh>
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

struct Dot {
  template <class T>
  __device__ static T add(T a, T b, T sum) {
    return multiply_add(a, b, sum);
  }
};

struct Distance {
  template <class T>
  __device__ static T add(T a, T b, T sum) {
    return multiply_add(a - b, a - b, sum);
  }
};

// Gives a function of row i of one row-major array and row j of another.
template <class Pairing, int Width, class T>
__device__ auto pairs_of(const Array<T>& a, const Array<T>& b, Index depth) {
  return [=](Index i, Index j) {
    const auto* left = reinterpret_cast<const Run<T, Width>*>(a.data + i * a.row_stride);
    const auto* right = reinterpret_cast<const Run<T, Width>*>(b.data + j * b.row_stride);
    T sum{};
#pragma unroll 4
    for (Index k = 0; k < depth / Width; ++k) {
      const Run<T, Width> of_a = left[k];
      const Run<T, Width> of_b = right[k];
#pragma unroll
      for (int w = 0; w < Width; ++w) {
        sum = Pairing::add(of_a.at[w], of_b.at[w], sum);
      }
    }
    return sum;
  };
}

}  // namespace lazuli::detail::device
