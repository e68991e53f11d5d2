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

// Adjacent along a row: a patch turns it in shared memory.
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

// No memory: each element is its own offset. Generators and argmin count with it.
struct Counter {
  using Element = Index;
  Index first;
  Index row_stride;
  Index col_stride;

  __device__ Index operator()(Index i, Index j) const {
    return first + i * row_stride + j * col_stride;
  }
};

// Reads as the whole symmetric matrix; as a destination it holds one triangle.
template <class T, class Packing>
struct Packed {
  using Element = T;
  Array<T> array;
  Index order;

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

template <int Width, class Accessor, class T>
__device__ void store_run(const Accessor& to, Index i, Index j, const Run<T, Width>& run) {
#pragma unroll
  for (int k = 0; k < Width; ++k) {
    to(i + k, j) = run.at[k];
  }
}

template <int Width, class T>
__device__ void store_run(const Contiguous<T>& to, Index i, Index j, const Run<T, Width>& run) {
  *reinterpret_cast<Run<T, Width>*>(&to(i, j)) = run;
}

template <class T, class Packing>
__device__ void store_run(const Packed<T, Packing>& to, Index i, Index j, const Run<T, 1>& run) {
  if (Packing::holds(i, j)) {
    to(i, j) = run.at[0];
  }
}

// Marks an array that the kernel writes.
template <class Accessor>
struct Output {
  Accessor accessor;
};

template <class Accessor>
__device__ Output<Accessor> written(Accessor accessor) {
  return {accessor};
}

}  // namespace lazuli::detail::device
