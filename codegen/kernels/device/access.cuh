// How an elementwise kernel reaches its arrays. The planner picks one accessor for each.
#pragma once
#include "indexing.cuh"

namespace lazuli::detail::device {

// An array as a kernel receives it.
template <class T>
struct Array {
  T* data;
  Index row_stride;
  Index col_stride;
};

// Neighbours in a column, moved by one instruction where they are contiguous.
template <class T, int Width>
struct alignas(Width * sizeof(T) < 16 ? Width * sizeof(T) : 16) Run {
  T at[Width];
};

template <class T>
struct Strided {
  using Element = T;
  Array<T> array;

  __device__ static bool holds(Index /*i*/, Index /*j*/) { return true; }
  __device__ T& operator()(Index i, Index j) const {
    return array.data[i * array.row_stride + j * array.col_stride];
  }
};

// Adjacent down a column, and aligned for the kernel's width.
template <class T>
struct Contiguous : Strided<T> {
  __device__ T& operator()(Index i, Index j) const {
    return this->array.data[i + j * this->array.col_stride];
  }
};

// Adjacent along a row: the tile skeleton turns it in shared memory.
template <class T>
struct Transposed : Strided<T> {
  __device__ T& operator()(Index i, Index j) const {
    return this->array.data[i * this->array.row_stride + j];
  }
};

// The same all the way down a column.
template <class T>
struct Repeated : Strided<T> {
  __device__ T& operator()(Index /*i*/, Index j) const {
    return this->array.data[j * this->array.col_stride];
  }
};

// Reads as the whole symmetric matrix; as a destination it holds one triangle.
template <class T, class Packing>
struct Packed {
  using Element = T;
  Array<T> array;
  Index order;

  __device__ static bool holds(Index i, Index j) { return Packing::holds(i, j); }
  __device__ T& operator()(Index i, Index j) const {
    return array.data[symmetric_offset<Packing>(order, i, j) * array.row_stride];
  }
};

template <int Width, class Accessor>
__device__ auto load_run(const Accessor& from, Index i, Index j) {
  Run<typename Accessor::Element, Width> run;
#pragma unroll
  for (int k = 0; k < Width; ++k) {
    run.at[k] = from(i + k, j);
  }
  return run;
}

template <int Width, class T>
__device__ auto load_run(const Contiguous<T>& from, Index i, Index j) {
  return *reinterpret_cast<const Run<T, Width>*>(&from(i, j));
}

// One thread's share of an array, held in registers.
template <class T, int Count>
struct Fragment {
  T at[Count];
};

}  // namespace lazuli::detail::device
