// Reductions of the rows of a sparse formula. term(i, j, entry) gives the state of one term, and
// finish(i, state) does the work that follows on row i. What that returns is reduced over all rows.
// Every merge has a fixed order, so every run gives the same bits.
#pragma once
#include <lazuli/codegen/skeletons/loop/reduce.cuh>
#include <lazuli/codegen/skeletons/sparse/uneven_rows.cuh>
#include <lazuli/codegen/steps/shared/row_support.cuh>

namespace lazuli::detail::device {

// The state of so many equal terms.
template <class State>
__device__ State repeated(State term, Index count) {
  State all = State::none();
  for (auto left = static_cast<unsigned>(count); left != 0; left /= 2) {
    all = left % 2 == 1 ? State::merge(all, term) : all;
    term = State::merge(term, term);
  }
  return all;
}

// Lets reduce.cuh merge what the threads of its blocks get from work(k), for each k.
template <int Threads>
struct BlockOfWork {
  static constexpr int threads = Threads;
  static constexpr int threads_down = Threads;
  static constexpr int height = 1;
  static constexpr int breadth = 1;
  static constexpr int rows_per_thread = 1;
  static constexpr int cols_per_thread = 1;

  __device__ BlockOfWork(Index /*rows*/, Index /*cols*/, Index i, Index /*j*/) : k(i) {}
  __device__ static int row(int /*s*/) { return 0; }
  __device__ static int col(int /*s*/) { return 0; }

  template <class Work, class Sink>
  __device__ void run(const Work& work, const Sink& sink) const {
    sink(0, 0, work(k));
  }

  Index k;
};

// Merges the states of `Width` neighbouring threads, and leaves the result with the first of them.
template <int Threads, int Width, class State>
__device__ State merged_in_team(State state) {
  state = Lanes<(Width < warp_size ? Width : warp_size)>::merged(state, State::merge);
  if constexpr (Width > warp_size) {
    __shared__ State of_warps[Threads / warp_size];
    __syncthreads();  // the block may have had other rows before
    if (lane() == 0) {
      of_warps[warp()] = state;
    }
    __syncthreads();
    for (int other = 1; other < Width / warp_size && thread() % Width == 0; ++other) {
      state = State::merge(state, of_warps[warp() + other]);
    }
  }
  return state;
}

// Whether the entries are kept in the cache, or make way for what the terms gather.
enum class Loads : bool { cached, streaming };

// `Width` neighbouring threads share a row, and each has `Depth` entries in flight.
template <int Threads, int Width, int Depth, Loads How, class Term, class Finish>
__device__ auto reduce_even_rows(Index block, Index rows, const CsrPattern& pattern,
                                 const Term& term, const Finish& finish) {
  using State = decltype(term(0, 0, Entry{}));
  using Total = decltype(finish(0, State{}));
  const Index i = (block * Threads + thread()) / Width;
  const int rank = thread() % Width;
  const unsigned end = i < rows ? pattern.starts[i + 1] : 0;
  State state = State::none();
#pragma unroll 1
  for (unsigned first = (i < rows ? pattern.starts[i] : 0) + rank; first < end;
       first += Width * Depth) {
    // A lane that has run out of entries repeats the last, so that no branch holds up the loads.
    State terms[Depth];
#pragma unroll
    for (int d = 0; d < Depth; ++d) {
      const Entry entry{true, min(first + d * Width, end - 1), 0, How == Loads::streaming ? 1 : 0};
      terms[d] = term(i, entry.value_in(pattern.cols), entry);
    }
#pragma unroll
    for (int d = 0; d < Depth; ++d) {
      state = first + d * Width < end ? State::merge(state, terms[d]) : state;
    }
  }
  state = merged_in_team<Threads, Width>(state);
  return i < rows && rank == 0 ? finish(i, state) : Total::none();
}

}  // namespace lazuli::detail::device
