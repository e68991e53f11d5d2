// One-sided Jacobi for a member that is too large for registers. A block has the member, and each
// team of a few lanes two columns at a time.
#pragma once
#include <lazuli/codegen/skeletons/batch/stacks.cuh>
#include <lazuli/codegen/skeletons/checks/pivot_teams.cuh>
#include <lazuli/codegen/skeletons/factors/jacobi.cuh>

namespace lazuli::detail::device {

enum class Spectrum : bool { eigh, svd };

// It has at least as many rows as columns, and at most `Cols` of those. A Hermitian member is
// shifted as in one_sided_jacobi.cuh, and then its columns become its vectors.
template <class T, Spectrum Which, int Cols, bool IsStaged, int Width>
struct LargeJacobi {
  using R = RealOf<T>;
  using Limits = ColumnLimits<R>;

  Stack<T*> a;
  Stack<T*> work;  // A, for an SVD above the identity; unless staged
  Stack<T*> u;
  Stack<R*> values;
  Stack<T*> v;  // an SVD's
  int m;
  int n;

  __device__ void decompose(Index code, const Failures& failures) const {
    __shared__ R sizes[Cols];
    bool is_spoilt = false;
    by_columns([&](int j) {
      R largest = 0;
      for (int i = lane(); i < m; i += warp_size) {
        largest = fmax(largest, rough_size(given(i, j)));
        is_spoilt = is_spoilt || !is_finite(given(i, j));
      }
      write_once(sizes[j], Warp::largest(largest));
    });
    const R scale = scale_for(size_of_line(n, [&](Index j) { return sizes[j]; }));
    Outcome outcome = BlockTeam::any(is_spoilt) ? Outcome::not_finite : Outcome::fine;
    by_columns([&](int j) {
      for (int i = lane(); i < height(); i += warp_size) {
        at(i, j) = i < m ? given(i, j) * scale * Limits::headroom : Convert<T>::from(i - m == j);
      }
      write_once(sizes[j], squares(0, m, j));
    });
    const R of_all = Warp::sum<R>(n, [&](int j) { return sizes[j]; });
    const R negligible = is_svd ? Limits::negligible(of_all) : 0;
    __syncthreads();
    if constexpr (!is_svd) {
      shift(sqrt(of_all), sizes);
    }
    if (outcome == Outcome::fine && !iterate(negligible)) {
      outcome = Outcome::unconverged;
    }
    __syncthreads();
    const bool is_fine = outcome == Outcome::fine;
    if constexpr (is_svd) {
      by_columns([&](int j) { write_once(sizes[j], sqrt(squares(0, m, j) / squares(m, n, j))); });
      by_columns([&](int j) { store_triplet(j, sizes, scale, negligible, is_fine); });
    } else {
      by_columns([&](int j) { write_once(sizes[j], -rayleigh_quotient(j, scale)); });
      by_columns([&](int j) { store_pair(j, sizes, scale, is_fine); });
    }
    if (thread() == 0) {
      complete_columns<T>(m, is_svd ? n : 0, u.of(blockIdx.x));
      failures.report(blockIdx.x, code, outcome);
    }
    failures.finish();
  }

 private:
  using Team = Lanes<Width>;
  static constexpr int teams = warp_size / Width;  // in a warp
  static constexpr bool is_svd = Which == Spectrum::svd;

  [[nodiscard]] __device__ int height() const { return is_svd ? m + n : m; }
  [[nodiscard]] __device__ T given(int i, int j) const {
    return is_svd ? a(blockIdx.x, i, j) : hermitian_element<T>(a.of(blockIdx.x), i, j);
  }
  __device__ static int warps() { return static_cast<int>(blockDim.x) / warp_size; }
  [[nodiscard]] __device__ T& at(int i, int j) const {
    return IsStaged ? shared_memory<T>()[i + j * staged_pitch(height(), Width)]
                    : work(blockIdx.x, i, j);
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
        const int pairs = (n - (round + 1) % 2) / 2;
        for (int first = warp() * teams; first < pairs; first += warps() * teams) {
          const int k = first + lane() / Width;
          const int p = (round + 1) / 2 - 1 - k;
          const int q = round / 2 + 1 + k;
          is_far |= turn(p < 0 ? p + n : p, q < n ? q : q - n, k < pairs ? m : 0, negligible);
        }
        __syncthreads();
      }
      if (!BlockTeam::any(is_far)) {
        return true;
      }
    }
    return false;
  }

  // A team without a pair has no rows.
  [[nodiscard]] __device__ bool turn(int p, int q, int rows, R negligible) const {
    R of_p = 0;
    R of_q = 0;
    T across{};
#pragma unroll 4
    for (int i = Team::rank(); i < rows; i += Width) {
      of_p = squared_size(at(i, p), of_p);
      of_q = squared_size(at(i, q), of_q);
      across = multiply_add(conj(at(i, p)), at(i, q), across);
    }
    of_p = Team::total(of_p);
    of_q = Team::total(of_q);
    across = Team::total(across);
    const R noise = Limits::noise(of_p, of_q);
    if (fmin(of_p, of_q) <= negligible || squared_size(across) <= noise) {
      return false;
    }
    const Rotation<T> rotation((of_q - of_p) * R{0.5}, across);
    constexpr int together = 4;  // rows whose loads are on their way at once
    for (int first = Team::rank(); first < height(); first += together * Width) {
      T in_p[together];
      T in_q[together];
#pragma unroll
      for (int e = 0; e < together; ++e) {
        const int i = first + e * Width;
        in_p[e] = i < height() ? at(i, p) : T{};
        in_q[e] = i < height() ? at(i, q) : T{};
      }
#pragma unroll
      for (int e = 0; e < together; ++e) {
        if (const int i = first + e * Width; i < height()) {
          at(i, p) = rotation.first(in_p[e], in_q[e]);
          at(i, q) = rotation.second(in_p[e], in_q[e]);
        }
      }
    }
    return squared_size(across) > Limits::margin(m / Width) * noise;
  }

  // The least of the 1-norm and Frobenius's norm bounds the eigenvalues.
  __device__ void shift(R norm, R* sizes) const {
    by_columns([&](int j) {
      write_once(sizes[j], Warp::sum<R>(m, [&](int i) { return rough_size(at(i, j)); }));
    });
    const R bound = fmin(size_of_line(n, [&](Index j) { return sizes[j]; }), norm);
    by_columns([&](int j) {
      if (lane() == 0) {
        at(j, j) = at(j, j) + Limits::shift(bound);
      }
    });
  }

  // Of the matrix as it was, so that the shift costs the values little. It normalises the column.
  [[nodiscard]] __device__ R rayleigh_quotient(int j, R scale) const {
    const Divisor<T> divided(T{sqrt(squares(0, m, j))});
    for (int i = lane(); i < m; i += warp_size) {
      at(i, j) = divided(at(i, j));
    }
    __syncwarp();
    return 2 * Warp::sum<R>(m, [&](int i) {
             T sum = at(i, j) * (real(a(blockIdx.x, i, i)) * scale * R{0.5});
#pragma unroll 4
             for (int k = 0; k < i; ++k) {
               sum = multiply_add(a(blockIdx.x, i, k) * scale, at(k, j), sum);
             }
             return real(conj(at(i, j)) * sum);
           });
  }

  // The largest comes first.
  [[nodiscard]] __device__ int rank_of(int j, const R* sizes, bool is_fine) const {
    return Warp::sum<int>(n, [&](int k) {
      const bool is_before = is_fine && sizes[k] != sizes[j] ? sizes[k] > sizes[j] : k < j;
      return is_before ? 1 : 0;
    });
  }

  __device__ void store_pair(int j, const R* negated, R scale, bool is_fine) const {
    const int rank = rank_of(j, negated, is_fine);
    for (int i = lane(); i < m; i += warp_size) {
      u(blockIdx.x, i, rank) = is_fine ? at(i, j) : not_a_number<T>();
    }
    write_once(values(blockIdx.x, rank, 0),
               is_fine ? -negated[j] * scale_for(scale) : not_a_number<R>());
  }

  __device__ void store_triplet(int j, const R* sizes, R scale, R negligible, bool is_fine) const {
    const int rank = rank_of(j, sizes, is_fine);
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
