// How an elementwise kernel reaches its arrays. The planner picks one accessor for each.
#pragma once
#include <lazuli/codegen/steps/shared/indexing.cuh>

namespace lazuli::detail::device {

enum class Bounds : unsigned char { inside, checked };

// An array as a kernel receives it.
template <class T>
struct Array {
  T* data;
  Index row_stride;
  Index col_stride;
};

// Elements in a column, moved by one instruction where they are contiguous.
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

// Adjacent along a row: a patch transposes it in shared memory.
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

// A structured matrix, which finds the element at each position that is counted out.
template <class T, class Matrix>
struct LookedUp {
  using Element = T;
  Counter positions;
  Matrix matrix;

  __device__ T operator()(Index i, Index j) const { return element_at(matrix, positions(i, j)); }
};

// The stored triangle of a packed matrix.
template <class T, class Half>
struct Packed {
  using Element = T;
  Array<T> array;
  Index order;

  __device__ T& operator()(Index i, Index j) const {
    return array.data[Half::packed(order, array.row_stride)(i, j)];
  }
};

// The whole symmetric matrix. A patch transposes the mirrored triangle in shared memory.
template <class T, class Half>
struct Mirrored {
  using Element = T;
  Packed<T, Half> stored;

  __device__ T operator()(Index i, Index j) const {
    return stored(Half::holds(i, j) ? i : j, Half::holds(i, j) ? j : i);
  }
};

// An array of which one triangle is read or written. That begins `Gap` diagonals from the main one.
template <class Accessor, class Half, int Gap>
struct Held {
  using Element = typename Accessor::Element;
  Accessor whole;

  __device__ static bool holds(Index i, Index j) {
    return Half::holds(i, j + (Half::holds(0, 1) ? -Gap : Gap));
  }
};

template <class Half, int Gap, class Accessor>
__device__ Held<Accessor, Half, Gap> held(Accessor whole) {
  return {whole};
}

// Whether any element of a rectangle is in the triangle.
template <class Half>
__device__ bool meets(Index top, Index left, int height, int breadth) {
  return Half::holds(top, left + breadth - 1) || Half::holds(top + height - 1, left);
}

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

template <int Width, class Accessor, class Half, int Gap>
__device__ auto load_run(const Held<Accessor, Half, Gap>& from, Index i, Index j) {
  Run<typename Accessor::Element, Width> run{};
#pragma unroll
  for (int k = 0; k < Width; ++k) {
    if (from.holds(i + k, j)) {
      run.at[k] = from.whole(i + k, j);
    }
  }
  return run;
}

template <int Width, class Accessor, class T>
__device__ void store_run(const Accessor& to, Index i, Index j, const Run<T, Width>& run) {
#pragma unroll
  for (int k = 0; k < Width; ++k) {
    to(i + k, j) = run.at[k];
  }
}

// The column is indexed in runs. Given an element's address, NVRTC stores each element by itself.
template <int Width, class T>
__device__ void store_run(const Contiguous<T>& to, Index i, Index j, const Run<T, Width>& run) {
  reinterpret_cast<Run<T, Width>*>(&to(0, j))[static_cast<unsigned long long>(i) / Width] = run;
}

template <int Width, class Accessor, class Half, int Gap, class T>
__device__ void store_run(const Held<Accessor, Half, Gap>& to, Index i, Index j,
                          const Run<T, Width>& run) {
  if (to.holds(i, j) && to.holds(i + Width - 1, j)) {
    return store_run(to.whole, i, j, run);
  }
#pragma unroll
  for (int k = 0; k < Width; ++k) {
    if (Width > 1 && to.holds(i + k, j)) {
      to.whole(i + k, j) = run.at[k];
    }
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

template <class T>
__device__ Array<T> member_of(Array<T> batch, Index member, Index stride) {
  batch.data += member * stride;
  return batch;
}

__device__ inline Counter member_of(Counter batch, Index member, Index stride) {
  batch.first += member * stride;
  return batch;
}

}  // namespace lazuli::detail::device
