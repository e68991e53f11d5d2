// The way back to Q, as tsqr.cuh describes it.
#pragma once
#include <lazuli/codegen/skeletons/tall/tsqr.cuh>

namespace lazuli::detail::device::tall {

// Each block's triangle is its part of Q from the level above.
template <class T, int Width>
class Expansion : Tile<T, Width> {
  using Base = Tile<T, Width>;
  using Base::at_, Base::col, Base::height, Base::level_, Base::row, Base::run;
  using typename Base::Steps, typename Base::Vector;

 public:
  __device__ explicit Expansion(const Level<T>& level) : Base(level) {}

  __device__ void expand() {
    if (!level_.is_needed()) {
      return;
    }
    for (int e = thread(); e < level_.n * level_.n && gridDim.x == 1;
         e += static_cast<int>(blockDim.x)) {
      this->triangle(e / level_.n, e % level_.n) = Convert<T>::from(e % (level_.n + 1) == 0);
    }
    __syncthreads();
#pragma unroll 1
    for (Index tile = this->tiles() - 1; tile >= 0; --tile) {
#pragma unroll
      for (int h = 0; h < height; ++h) {
        at_[0][h] = at_[1][h] = T{};
      }
      const Steps steps = this->steps_of(tile);
#pragma unroll 1
      for (int end = steps.end; end > steps.first; end -= panel) {
        reflect_by_panel(tile, max(end - panel, steps.first), end, steps.filled);
      }
      this->store(tile);
    }
    this->pair_with_first_triangle([](T& stacked, const T& own) { stacked = own; });
  }

 private:
  static constexpr int panel = 8;

  __device__ void reflect_by_panel(Index tile, int first, int end, int filled) {
    __shared__ Vector reflectors[panel];
    const int rows = this->rows_in(tile);
    for (int e = thread(); e < (end - first) * Base::tile_rows; e += static_cast<int>(blockDim.x)) {
      const int i = e % Base::tile_rows;
      const int k = e / Base::tile_rows;
      start_copy(reflectors[k].runs[i / Width / run][i % Width].at[i / Width % run],
                 &level_.reflectors(this->top_of(tile) + min(i, rows - 1), first + k), i < rows);
    }
    if (thread() < end - first) {
      start_copy(reflectors[thread()].tau, &this->tau(tile, first + thread()), true);
    }
    T next_top[2];
    this->load_top(next_top, end - 1, end);
    finish_copies();
#pragma unroll 1
    for (int k = end - 1; k >= first; --k) {
      T top[2] = {next_top[0], next_top[1]};
      this->load_top(next_top, k > first ? k - 1 : -1, end);
      if (this->reaches(k)) {
        this->reflect(reflectors[k - first], reflectors[k - first].tau, k, top);
        __syncwarp();
        put_row(k, filled, top);
      }
    }
    __syncthreads();
  }

  // Back to where it came from.
  __device__ void put_row(int k, int filled, const T (&top)[2]) {
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      if (k >= filled) {
#pragma unroll
        for (int h = 0; h < height; ++h) {
          at_[c][h] = row(h) == k - filled ? top[c] : at_[c][h];
        }
      } else if (row(0) == 0 && col(c) < level_.n) {
        this->triangle(k, col(c)) = top[c];
      }
    }
  }
};

}  // namespace lazuli::detail::device::tall
