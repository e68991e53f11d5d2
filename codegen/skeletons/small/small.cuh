// Steps on matrices of order up to 32, which one block does in turn. Every size and stride is a
// constant. Each step ends with a barrier.
#pragma once
#include <lazuli/codegen/element/reducers.cuh>
#include <lazuli/codegen/skeletons/common/cooperation.cuh>
#include <lazuli/codegen/steps/shared/mapped.cuh>

namespace lazuli::detail::device::small {

inline constexpr int threads = 256;

// A matrix in shared memory, or where it lies.
template <class T, Index RowStride, Index ColStride, Use How = Use::plain>
struct View {
  using Element = T;
  T* first;

  __device__ T& operator()(int i, int j) const { return first[i * RowStride + j * ColStride]; }
  [[nodiscard]] __device__ T read(int i, int j) const { return used(How, (*this)(i, j)); }
};

template <int Rows, int Cols, class Work>
__device__ void for_each(const Work& work) {
#pragma unroll 1
  for (unsigned e = threadIdx.x; e < unsigned{Rows * Cols}; e += threads) {
    work(static_cast<int>(e % Rows), static_cast<int>(e / Rows));
  }
}

// Nothing waits for it before finish_copies().
template <int Size, class T>
__device__ void load(T* to, const T* from) {
  for_each<Size, 1>([&](int e, int /*j*/) { start_copy(to[e], from + e, true); });
}

template <int Rows, int Cols, class To, class From>
__device__ void store(const To& to, const From& from) {
  for_each<Rows, Cols>([&](int i, int j) { to(i, j) = from(i, j); });
}

template <int Rows, int Cols, class Work>
__device__ void map(const Work& work) {
  for_each<Rows, Cols>(work);
  __syncthreads();
}

// Calls finish(k, state) for each result k, with the states that term(k, t) gives merged over t.
// A team of lanes has each result. Warps without one skip the step.
template <class State, int Results, int Terms, int Team, class Term, class Finish>
__device__ void reduce(const Term& term, const Finish& finish) {
#pragma unroll 1
  for (int k = thread() / Team; k - lane() / Team < Results; k += threads / Team) {
    State state = State::none();
#pragma unroll 4
    for (int t = thread() % Team; t < Terms && k < Results; t += Team) {
      state = State::merge(state, term(k, t));
    }
#pragma unroll
    for (int distance = 1; distance < Team; distance *= 2) {
      state = State::merge(state, from_any_lane(state, lane() ^ distance));
    }
    __syncwarp();
    if (thread() % Team == 0 && k < Results) {
      finish(k, state);
    }
  }
  __syncthreads();
}

// Which elements of a product are computed, and how the others follow from them.
enum class Result : unsigned char { whole, symmetric, hermitian };

// c = finish(a*b, c)
template <int Rows, int Cols, int Depth, Result Form, class C, class A, class B, class Finish>
__device__ void multiply(const C& c, const A& a, const B& b, const Finish& finish) {
  using T = typename C::Element;
  map<Rows, Cols>([&](int i, int j) {
    if (Form != Result::whole && i < j) {
      return;
    }
    T sum{};
#pragma unroll 8
    for (int k = 0; k < Depth; ++k) {
      sum = multiply_add(a.read(i, k), b.read(k, j), sum);
    }
    const T result = finish(sum, c(i, j));
    c(i, j) = Form == Result::hermitian && i == j ? T{real(result)} : result;
    if (Form != Result::whole && i != j) {
      c(j, i) = Form == Result::hermitian ? conj(result) : result;
    }
  });
}

}  // namespace lazuli::detail::device::small
