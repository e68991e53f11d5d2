// X = inv(A)*X for a triangular band of any width, in slabs of 32 rows. The blocks that work on a
// column take its slabs in order. Each sums what the earlier slabs give, as they are solved, and
// then substitutes. A block waits only for blocks that are running, so none can wait for ever.
#pragma once
#include <lazuli/codegen/skeletons/common/product.cuh>

namespace lazuli::detail::device {

// One for each column of X; zero before and after the kernel.
struct Progress {
  unsigned taken;
  unsigned solved;
};

// `Half` is the triangle that is stored.
template <class T, Reading Read, class Half, int Threads>
class Substitution {
 public:
  __device__ Substitution(const Mapped<T>& a, Strided<T> x, Index columns, Progress* progress)
      : a_(a),
        x_(x),
        column_(blockIdx.x % static_cast<unsigned>(columns)),
        workers_(gridDim.x / static_cast<unsigned>(columns)),
        slabs_(static_cast<unsigned>(divide_up(a.band.rows, warp_size))),
        progress_(progress + column_) {}

  __device__ void run() {
    __shared__ unsigned slab;
    for (;;) {
      if (thread() == 0) {
        slab = atomicInc(&progress_->taken, slabs_ + workers_ - 1);
      }
      __syncthreads();
      if (slab >= slabs_) {
        return;
      }
      solve(slab);
    }
  }

 private:
  // Lanes stand for a stored square's rows, and each warp takes this many of its columns.
  static constexpr int depth = warp_size * warp_size / Threads;
  using Square = T[warp_size][warp_size + 1];  // by columns
  static constexpr bool is_direct = Read.direct != Use::none;
  static constexpr bool descends = Half::holds(1, 0) == is_direct;

  __device__ static int first() { return warp() * depth; }
  [[nodiscard]] __device__ Index width() const { return max(a_.band.below, a_.band.above); }
  [[nodiscard]] __device__ Index top_of(unsigned slab) const {
    return Index{descends ? slab : slabs_ - 1 - slab} * warp_size;
  }

  // This thread's elements of a stored square.
  __device__ void load(Index top, Index left, T (&elements)[depth]) const {
    const Index i = top + lane();
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      const Index j = left + first() + d;
      const T stored = *(a_.band.holds(i, j) ? &a_(i, j) : a_.origin);
      elements[d] = used(is_direct ? Read.direct : Read.turned, stored);
    }
  }

  __device__ void wait_for(unsigned count) {
    if (seen_ < count) {
      do {
        seen_ = *static_cast<volatile unsigned*>(&progress_->solved);
      } while (seen_ < count);
      __threadfence();
    }
  }

  __device__ void add(unsigned source, Index top, T (&sums)[depth]) {
    const Index other = top_of(source);
    const Index i = (is_direct ? top : other) + lane();
    const Index j = (is_direct ? other : top) + first();
    T a[depth];
    load(is_direct ? top : other, is_direct ? other : top, a);
    wait_for(source + 1);
    const T x = x_(min(other + lane(), a_.band.rows - 1), column_);
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      T& sum = sums[is_direct ? 0 : d];
      const T more = multiply_add(a[d], is_direct ? from_lane(x, first() + d) : x, sum);
      sum = a_.band.holds(i, j + d) ? more : sum;
    }
  }

  __device__ void solve(unsigned slab) {
    __shared__ Square square;
    const Index top = top_of(slab);
    const bool writes = warp() == 0 && top + lane() < a_.band.rows;
    const T given = writes ? x_(top + lane(), column_) : T{};
    T own[depth];
    load(top, top, own);
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      (is_direct ? square[first() + d][lane()] : square[lane()][first() + d]) = own[d];
    }

    T sums[depth] = {};
    const auto reach = static_cast<unsigned>(divide_up(width(), warp_size));
    for (unsigned source = slab - min(slab, reach); source < slab; ++source) {
      add(source, top, sums);
    }
    T sum = sums[0];
    if constexpr (!is_direct) {
      sum = from_lane(sums_over_lanes<warp_size>(sums), lane() % depth * (warp_size / depth));
      sum = lane() / depth == warp() ? sum : T{};
    }
    sum = sum_of_parts<warp_size, Threads / warp_size>(sum);
    if (warp() == 0) {
      const T solution =
          substituted(given - sum, square, min(a_.band.rows - top, Index{warp_size}));
      if (writes) {
        x_(top + lane(), column_) = solution;
      }
      wait_for(slab);  // which a diagonal matrix has not done yet
      __threadfence();
      __syncwarp();
      if (lane() == 0) {
        *static_cast<volatile unsigned*>(&progress_->solved) = (slab + 1) % slabs_;
      }
    }
  }

  __device__ T substituted(T value, const Square& square, Index size) const {
#pragma unroll 8
    for (int step = 0; step < size; ++step) {
      const int j = descends ? step : static_cast<int>(size) - 1 - step;
      const T known = from_lane(value, j);
      const T unknown = Read.diagonal == OnDiagonal::unit ? known : known / square[j][j];
      const int distance = descends ? lane() - j : j - lane();
      const T rest = multiply_add(-square[j][lane()], unknown, value);
      value = 0 < distance && distance <= width() ? rest : value;
      value = distance == 0 ? unknown : value;
    }
    return value;
  }

  Mapped<T> a_;
  Strided<T> x_;
  Index column_;
  unsigned workers_;
  unsigned slabs_;
  Progress* progress_;
  unsigned seen_ = 0;  // how many slabs are known to be solved
};

}  // namespace lazuli::detail::device
