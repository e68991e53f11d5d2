// The scaling of row_scales.cuh for one matrix, spread over a GPU.
#pragma once

#include <lazuli/codegen/skeletons/checks/pivot_teams.cuh>
#include <lazuli/codegen/steps/shared/indexing.cuh>
#include <lazuli/codegen/steps/shared/row_scales.cuh>

namespace lazuli::detail::device {

// The first two come before getrf, and the last after it.
enum class ScalingStage : unsigned char { choose, divide, exchange };

// A block has a strip of 32 rows, or else a column for each of its warps.
template <class T, int Threads>
struct RowScaling {
  using R = decltype(real(T{}));
  static constexpr int warps = Threads / warp_size;

  Index n;
  T* a;
  Index ld;
  const Index* swaps;
  R* scales;  // of the rows as given, and then as exchanged; until then, the sizes of the columns
  unsigned* arrivals;

  __device__ void run(ScalingStage stage) const {
    switch (stage) {
      case ScalingStage::choose:
        return choose();
      case ScalingStage::divide:
        return divide();
      case ScalingStage::exchange:
        return exchange();
    }
  }

 private:
  [[nodiscard]] __device__ static Index own_row() { return Index{blockIdx.x} * warp_size + lane(); }

  __device__ void choose() const {
    const Index strips = divide_up(n, warp_size);
    if (Index{blockIdx.x} < strips) {
      measure_strip();
    } else if (const Index j = (blockIdx.x - strips) * warps + warp(); j < n) {
      scales[n + j] =
          WarpTeam::first_largest<R>(n, [&](Index i) { return rough_size(a[i + j * ld]); }).value;
    }
    __syncthreads();
    if (BlockTeam::any(thread() == 0 && arrives_last(arrivals, static_cast<int>(gridDim.x)))) {
      choose_row_scales(n, scales, [&](Index j) { return scales[n + j]; }, BlockTeam{});
    }
  }

  __device__ void measure_strip() const {
    __shared__ R parts[warps][warp_size];
    const Index i = min(own_row(), n - 1);
    R largest = 0;
#pragma unroll 8
    for (Index j = warp(); j < n; j += warps) {
      largest = fmax(largest, rough_size(a[i + j * ld]));
    }
    parts[warp()][lane()] = largest;
    __syncthreads();
    if (warp() == 0 && own_row() < n) {
      scales[i] = size_of_line(warps, [&](Index part) { return parts[part][lane()]; });
    }
  }

  __device__ void divide() const {
    if (const Index i = own_row(); i < n && scales[i] != 1) {
      const R reciprocal = 1 / scales[i];
#pragma unroll 8
      for (Index j = warp(); j < n; j += warps) {
        a[i + j * ld] = a[i + j * ld] * reciprocal;
      }
    }
  }

  // Each row is traced back through the exchanges. Those after its own step leave it alone.
  __device__ void exchange() const {
    bool is_scaled = false;
    for (Index i = thread(); i < n; i += Threads) {
      is_scaled |= scales[i] != 1;
    }
    const Index last = BlockTeam::any(is_scaled) ? own_row() : -1;
    if (warp() == 0 && own_row() < n) {
      Index i = own_row();
#pragma unroll 8
      for (Index k = last; k >= 0; --k) {
        const Index other = swaps[k] - 1;
        // NOLINTNEXTLINE(readability-avoid-nested-conditional-operator): it exchanges the two
        i = i == k ? other : (i == other ? k : i);
      }
      scales[n + own_row()] = scales[i];
    }
  }
};

}  // namespace lazuli::detail::device
