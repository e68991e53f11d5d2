// From a warpgroup's sums to memory, through the formula on the result.
//
// Each warp passes its sums through shared memory, a slab at a time. That lets neighbouring lanes
// take neighbouring rows, and keeps the formula in a loop and not once for each register.
#pragma once
#include <lazuli/codegen/skeletons/hopper/warpgroup.cuh>
#include <lazuli/codegen/skeletons/matmul/formula.cuh>
#include <lazuli/codegen/skeletons/matmul/tile.cuh>

namespace lazuli::detail::device::matmul {

inline constexpr int slab_reals = 64;  // down each of its columns
inline constexpr int slab_cols = 16;
inline constexpr int slab_bytes = slab_reals * slab_cols * int{sizeof(float)};

// `Sum` is float or Complex<float>. Each lane takes runs of W rows. An element of the formula is a
// function of the sum.
template <class Sum, int W, class Formula, class Output>
struct Epilogue {
  Formula elements;
  Output output;

  // The warpgroup needs room for four slabs.
  template <ProductForm F, int N>
  __device__ void store(Fragment<N> sums, const Panel& panel, const Tile& tile, char* room) const {
    auto* slab = reinterpret_cast<float*>(room + warp() % 4 * slab_bytes);
    const Index left = panel.cols.first + tile.right_line + warp() % 4 * slab_cols;
#pragma unroll 1
    for (int s = 0; s < N / slab_reals; ++s) {
      take_slab(sums, slab);
      __syncwarp();
      const Index top = panel.rows.first + (tile.left_line + s * slab_reals) / F.reals;
#pragma unroll 1
      for (int image = 0; image < (F.mirror == Mirror::none ? 1 : 2); ++image) {
        store_slab<F>({slab, top, left, image == 1}, panel);
      }
      __syncwarp();
    }
  }

  // Starts the loads for a run of the result, and gives a function that computes and stores it.
  [[nodiscard]] __device__ auto start_formula(Run<Sum, W> sums, Index i, Index j,
                                              bool is_wanted) const {
    const auto element = elements(i, j, is_wanted ? W : 0);
    return [=, this] {
      Run<typename Output::Element, W> results;
#pragma unroll
      for (int e = 0; e < W; ++e) {
        results.at[e] = element(e)(sums.at[e]);
      }
      if (is_wanted) {
        store_run(output, i, j, results);
      }
    };
  }

 private:
  // The columns of a slab start in different banks.
  __device__ static int place_of(int real_row, int col) {
    return col * slab_reals + (real_row ^ (col % 4 * 8));
  }

  // The other sums move up, since only constants can index registers.
  template <int N>
  __device__ static void take_slab(Fragment<N>& sums, float* slab) {
    constexpr int each = slab_reals / 2;
#pragma unroll
    for (int e = 0; e < each; e += 2) {
      float* place = slab + place_of(sums.n_of(e), sums.m_of(e) % slab_cols);
      *reinterpret_cast<Run<float, 2>*>(place) = {sums.at[e], sums.at[e + 1]};
    }
#pragma unroll
    for (int e = each; e < Fragment<N>::size; ++e) {
      sums.at[e - each] = sums.at[e];
    }
  }

  // A slab's corner in the result, and whether it is the mirror image that is being stored.
  struct Slab {
    const float* sums;
    Index top;
    Index left;
    bool is_image;
  };

  template <ProductForm F>
  __device__ void store_slab(const Slab& slab, const Panel& panel) const {
    static_assert(F.mirror == Mirror::none || W == 1);
    constexpr int runs = slab_reals / F.reals / W * slab_cols;
    constexpr int at_once = 4;
    static_assert(runs % (at_once * warp_size) == 0);
#pragma unroll 1
    for (int first = 0; first < runs; first += at_once * warp_size) {
      overlapped<at_once>(
          [&](int k) { return start_run<F>(slab, first + k * warp_size + lane(), panel); });
    }
  }

  // The lanes go across the slab for its mirror image, which is down the result.
  template <ProductForm F>
  [[nodiscard]] __device__ auto start_run(const Slab& slab, int run, const Panel& panel) const {
    constexpr int runs_down = slab_reals / F.reals / W;
    const auto [from, top, left, is_image] = slab;
    const int row = is_image ? run / slab_cols : run % runs_down * W;
    const int col = is_image ? run % slab_cols : run / runs_down;
    const bool is_wanted =
        top + row < panel.rows.end && left + col < panel.cols.end &&
        (F.mirror == Mirror::none || top + row >= left + col + (is_image ? 1 : 0));
    const Index i = is_image ? left + col : top + row;
    const Index j = is_image ? top + row : left + col;
    auto sums = *reinterpret_cast<const Run<Sum, W>*>(from + place_of(row * F.reals, col));
    if constexpr (F.mirror == Mirror::hermitian) {
      const float im = is_image ? -sums.at[0].im : sums.at[0].im;
      sums.at[0].im = i == j ? 0 : im;
    }
    return start_formula(sums, i, j, is_wanted);
  }
};

template <class Sum, int W, class Formula, class Output>
__device__ Epilogue<Sum, W, Formula, Output> epilogue(Formula elements, Output output) {
  return {elements, output};
}

}  // namespace lazuli::detail::device::matmul
