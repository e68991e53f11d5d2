// A shallow product, or a table of distances, that a patch computes instead of loading it.
#pragma once
#include <lazuli/codegen/element/element.cuh>
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/skeletons/common/cooperation.cuh>
#include <lazuli/codegen/steps/shared/streaming.cuh>

namespace lazuli::detail::device {

// What lies next to an element of a factor in memory.
enum class Adjacent : unsigned char { lines, terms };

// Each row of a factor is a line of terms. `Chunk` of them are in shared memory at a time.
// Distances are sums of squared differences, so they lose nothing far from the origin.
template <class T, Pairing How, int Chunk>
struct Pairs {
  struct Factor {
    Array<T> array;
    Adjacent adjacent;
  };

  Factor of_rows;
  Factor of_cols;
  Index depth;

  // Only so many of the patch's rows and columns exist.
  template <class Patch>
  __device__ auto compute(const Patch& patch, int rows, int cols) const {
    // The gaps keep lines that lie across memory off each other's banks.
    using Left = T[Chunk][Patch::height + 4];
    using Right = T[Chunk][Patch::breadth + 4];
    Left& left = *shared_memory<Left>();
    Right& right = *reinterpret_cast<Right*>(&left + 1);
    typename Patch::template Fragment<T> sums{};
#pragma unroll 1
    for (Index first = 0; first < depth; first += Chunk) {
      stage<Patch::threads>(left, of_rows, patch.top, rows, first);
      stage<Patch::threads>(right, of_cols, patch.left, cols, first);
      finish_copies();
#pragma unroll 4
      for (int k = 0; k < Chunk; ++k) {
        add_terms<Patch>(sums, left[k], right[k]);
      }
      __syncthreads();
    }
    return sums;
  }

 private:
  // What does not exist is 0, which adds nothing.
  template <int Threads, int Pitch>
  __device__ void stage(T (&to)[Chunk][Pitch], const Factor& from, Index first_line, int lines,
                        Index first_term) const {
    constexpr unsigned all_lines = Pitch - 4;
    const auto [data, line_stride, term_stride] = from.array;
    const T* const corner = data + first_line * line_stride + first_term * term_stride;
#pragma unroll 4
    for (unsigned e = threadIdx.x; e < Chunk * all_lines; e += Threads) {
      const bool by_lines = from.adjacent == Adjacent::lines;
      const auto line = static_cast<int>(by_lines ? e % all_lines : e / Chunk);
      const auto term = static_cast<int>(by_lines ? e / all_lines : e % Chunk);
      const bool exists = line < lines && first_term + term < depth;
      start_copy(to[term][line], exists ? corner + line * line_stride + term * term_stride : corner,
                 exists);
    }
  }

  template <class Patch, class Fragment>
  __device__ static void add_terms(Fragment& sums, const T* left, const T* right) {
    constexpr int width = Patch::width;
    const auto b = *reinterpret_cast<const Run<T, Patch::cols_per_thread>*>(right + Patch::col(0));
#pragma unroll
    for (int d = 0; d < Patch::rows_per_thread / width; ++d) {
      const auto a = *reinterpret_cast<const Run<T, width>*>(left + Patch::row(d * width));
#pragma unroll
      for (int c = 0; c < Patch::cols_per_thread; ++c) {
#pragma unroll
        for (int e = 0; e < width; ++e) {
          T& sum = sums.runs[c][d].at[e];
          const T step = a.at[e] - b.at[c];
          sum = How == Pairing::product ? fma(a.at[e], b.at[c], sum) : fma(step, step, sum);
        }
      }
    }
  }
};

template <class Input>
inline constexpr bool is_pairs = false;
template <class T, Pairing How, int Chunk>
inline constexpr bool is_pairs<Pairs<T, How, Chunk>> = true;

}  // namespace lazuli::detail::device
