// One-sided Jacobi for a member that is too large for registers. A block has the member, and each
// of its warps two columns at a time.
#pragma once
#include <lazuli/codegen/skeletons/batch/stacks.cuh>
#include <lazuli/codegen/skeletons/checks/pivot_teams.cuh>
#include <lazuli/codegen/skeletons/factors/jacobi.cuh>

namespace lazuli::detail::device {

// It has at least as many rows as columns, and at most `Cols` of those.
template <class T, int Cols, bool IsStaged>
struct LargeSvd {
  using R = RealOf<T>;
  using Limits = ColumnLimits<R>;

  Stack<T*> a;
  Stack<T*> work;  // A above the identity, whose columns are turned together; unless staged
  Stack<T*> u;
  Stack<R*> values;
  Stack<T*> v;
  int m;
  int n;

  __device__ void decompose(Index code, const Failures& failures) const {
    __shared__ R sizes[Cols];
    bool is_spoilt = false;
    by_columns([&](int j) {
      R largest = 0;
      for (int i = lane(); i < m; i += warp_size) {
        largest = fmax(largest, rough_size(a(blockIdx.x, i, j)));
        is_spoilt = is_spoilt || !is_finite(a(blockIdx.x, i, j));
      }
      write_once(sizes[j], Warp::largest(largest));
    });
    const R scale = scale_for(size_of_line(n, [&](Index j) { return sizes[j]; }));
    Outcome outcome = BlockTeam::any(is_spoilt) ? Outcome::not_finite : Outcome::fine;
    by_columns([&](int j) {
      for (int i = lane(); i < m + n; i += warp_size) {
        at(i, j) =
            i < m ? a(blockIdx.x, i, j) * scale * Limits::headroom : Convert<T>::from(i - m == j);
      }
      write_once(sizes[j], squares(0, m, j));
    });
    const R negligible = Limits::negligible(Warp::sum<R>(n, [&](int j) { return sizes[j]; }));
    if (outcome == Outcome::fine && !iterate(negligible)) {
      outcome = Outcome::unconverged;
    }
    __syncthreads();
    by_columns([&](int j) { write_once(sizes[j], sqrt(squares(0, m, j) / squares(m, n, j))); });
    by_columns([&](int j) { store(j, sizes, scale, negligible, outcome == Outcome::fine); });
    if (thread() == 0) {
      complete_columns<T>(m, n, u.of(blockIdx.x));
      failures.report(blockIdx.x, code, outcome);
    }
    failures.finish();
  }

 private:
  __device__ static int warps() { return static_cast<int>(blockDim.x) / warp_size; }
  [[nodiscard]] __device__ T& at(int i, int j) const {
    return IsStaged ? shared_memory<T>()[i + j * (m + n)] : work(blockIdx.x, i, j);
  }

  __device__ static void write_once(R& to, R value) {
    if (lane() == 0) {
      to = value;
    }
  }

  template <class Visit>
  __device__ void by_columns(const Visit& visit) const {
    for (int j = warp(); j < n; j += warps()) {
      visit(j);
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ R squares(int first, int count, int j) const {
    __syncwarp();
    return Warp::sum<R>(count, [&](int i) { return squared_size(at(first + i, j)); });
  }

  // In round k, the columns whose numbers add up to k modulo n are pairs.
  [[nodiscard]] __device__ bool iterate(R negligible) const {
    for (int sweep = 0; sweep < most_sweeps; ++sweep) {
      bool is_far = false;
      for (int round = 0; round < n; ++round) {
        for (int k = warp(); 2 * k + 1 + (round + 1) % 2 < n; k += warps()) {
          is_far |= turn(((round + 1) / 2 - 1 - k + n) % n, (round / 2 + 1 + k) % n, negligible);
        }
        __syncthreads();
      }
      if (!BlockTeam::any(is_far)) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] __device__ bool turn(int p, int q, R negligible) const {
    R of_p = 0;
    R of_q = 0;
    T across{};
#pragma unroll 2
    for (int i = lane(); i < m; i += warp_size) {
      of_p = squared_size(at(i, p), of_p);
      of_q = squared_size(at(i, q), of_q);
      across = multiply_add(conj(at(i, p)), at(i, q), across);
    }
    of_p = Warp::total(of_p);
    of_q = Warp::total(of_q);
    across = Warp::total(across);
    const R noise = Limits::noise(of_p, of_q);
    if (fmin(of_p, of_q) <= negligible || squared_size(across) <= noise) {
      return false;
    }
    const Rotation<T> rotation((of_q - of_p) * R{0.5}, across);
    for (int i = lane(); i < m + n; i += warp_size) {
      const T in_p = at(i, p);
      const T in_q = at(i, q);
      at(i, p) = rotation.first(in_p, in_q);
      at(i, q) = rotation.second(in_p, in_q);
    }
    return squared_size(across) > Limits::margin(m / warp_size) * noise;
  }

  __device__ void store(int j, const R* sizes, R scale, R negligible, bool is_fine) const {
    const int rank = Warp::sum<int>(n, [&](int k) {
      const bool is_before = is_fine && sizes[k] != sizes[j] ? sizes[k] > sizes[j] : k < j;
      return is_before ? 1 : 0;
    });
    const R left = squares(0, m, j);
    const Divisor<T> in_u(T{left > negligible ? sqrt(left) : 0});
    const Divisor<T> in_v(T{sqrt(squares(m, n, j))});
    for (int i = lane(); i < m + n; i += warp_size) {
      const T element = (i < m ? in_u : in_v)(at(i, j));
      (i < m ? u(blockIdx.x, i, rank) : v(blockIdx.x, i - m, rank)) =
          is_fine ? element : not_a_number<T>();
    }
    write_once(values(blockIdx.x, rank, 0),
               is_fine ? sizes[j] / Limits::headroom * scale_for(scale) : not_a_number<R>());
  }
};

}  // namespace lazuli::detail::device
