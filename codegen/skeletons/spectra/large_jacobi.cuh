// One-sided Jacobi for a member that is too large for registers. A block or a cluster has the
// member, and each team of a few lanes two columns at a time.
#pragma once
#include <lazuli/codegen/skeletons/batch/stacks.cuh>
#include <lazuli/codegen/skeletons/factors/jacobi.cuh>
#include <lazuli/codegen/skeletons/spectra/complete_basis.cuh>
#include <lazuli/codegen/skeletons/spectra/odd_even.cuh>
#include <lazuli/codegen/skeletons/spectra/sweeps_in_place.cuh>
#include <lazuli/codegen/steps/shared/row_scales.cuh>

namespace lazuli::detail::device {

enum class Spectrum : bool { eigh, svd };

// It has at least as many rows as columns, and at most `Cols` of those. A Hermitian member is
// shifted as in one_sided_jacobi.cuh, and then its columns become its vectors.
template <class T, Spectrum Which, int Cols, class Sweeps, bool IsStaged>
struct LargeJacobi {
  using R = RealOf<T>;
  using Limits = ColumnLimits<R>;
  using Blocks = typename Sweeps::Blocks;

  Stack<T*> a;
  Stack<T*> work;  // A, for an SVD above the identity; unless staged
  Stack<T*> u;
  Stack<R*> values;
  Stack<T*> v;      // an SVD's
  Stack<T*> start;  // orthonormal vectors to start from, or null
  Stack<T*> a_times_start;
  int m;
  int n;

  __device__ void decompose(Index code, const Failures& failures) const {
    __shared__ R sizes[Cols];
    Blocks::wait();
    Outcome outcome = find_largest_elements(sizes);
    const R scale = scale_for(size_of_line(n, [&](Index j) { return sizes[j]; }));
    Blocks::wait();
    load(scale, sizes);
    const R of_all = Warp::sum<R>(n, [&](int j) { return sizes[j]; });
    const R negligible = is_svd ? Limits::negligible(of_all) : 0;
    Blocks::wait();
    if constexpr (!is_svd) {
      add_shift(Limits::shift(fmin(one_norm(scale, sizes), sqrt(of_all))), scale);
    }
    const auto element = [this](int i, int j) -> T& { return at(i, j); };
    if (outcome == Outcome::fine && !Sweeps::run(m, height(), n, element, negligible)) {
      outcome = Outcome::unconverged;
    }
    Blocks::wait();
    store(sizes, scale, negligible, outcome == Outcome::fine);
    if (thread() == 0 && Blocks::rank() == 0) {
      failures.report(Blocks::number(), code, outcome);
    }
    Blocks::wait();
    failures.finish();
  }

 private:
  static constexpr bool is_svd = Which == Spectrum::svd;

  [[nodiscard]] __device__ int height() const { return is_svd ? m + n : m; }
  [[nodiscard]] __device__ T given(int i, int j) const {
    return is_svd ? a(Blocks::number(), i, j) : hermitian_element<T>(a.of(Blocks::number()), i, j);
  }
  __device__ static int warps() { return static_cast<int>(blockDim.x) / warp_size; }
  [[nodiscard]] __device__ T& at(int i, int j) const {
    return IsStaged ? shared_memory<T>()[i + j * height()] : work(Blocks::number(), i, j);
  }

  __device__ static void write_once(R& to, R value) {
    if (lane() == 0) {
      to = value;
    }
  }

  template <class Visit>
  __device__ void by_columns(const Visit& visit) const {
    for (int j = Blocks::rank() * warps() + warp(); j < n; j += Blocks::blocks * warps()) {
      visit(j);
    }
    Blocks::wait();
  }

  [[nodiscard]] __device__ R squares(int first, int count, int j) const {
    __syncwarp();
    return Warp::sum<R>(count, [&](int i) { return squared_size(at(first + i, j)); });
  }

  __device__ Outcome find_largest_elements(R* of_columns) const {
    bool is_spoilt = false;
    by_columns([&](int j) {
      R largest = 0;
      for (int i = lane(); i < m; i += warp_size) {
        largest = fmax(largest, rough_size(given(i, j)));
        is_spoilt = is_spoilt || !is_finite(given(i, j));
      }
      Blocks::write_to_all(of_columns[j], Warp::largest(largest));
    });
    return Blocks::any(is_spoilt) ? Outcome::not_finite : Outcome::fine;
  }

  // Far from 1, the product with the start may have left the range.
  [[nodiscard]] __device__ bool has_start(R scale) const {
    return start.first != nullptr && abs(binary_exponent(scale)) < highest_power<R> - 64;
  }
  [[nodiscard]] __device__ T starting(int i, int j, R scale) const {
    return has_start(scale) ? start(Blocks::number(), i, j) : Convert<T>::from(i == j);
  }

  __device__ void load(R scale, R* squares_of_columns) const {
    by_columns([&](int j) {
      for (int i = lane(); i < m; i += warp_size) {
        const T element = has_start(scale) ? a_times_start(Blocks::number(), i, j) : given(i, j);
        at(i, j) = element * scale * Limits::headroom;
      }
      for (int i = m + lane(); i < height(); i += warp_size) {
        at(i, j) = starting(i - m, j, scale);
      }
      Blocks::write_to_all(squares_of_columns[j], squares(0, m, j));
    });
  }

  __device__ void add_shift(R shift, R scale) const {
    by_columns([&](int j) {
      for (int i = lane(); i < m; i += warp_size) {
        at(i, j) = at(i, j) + starting(i, j, scale) * shift;
      }
    });
  }

  __device__ void store(R* sizes, R scale, R negligible, bool is_fine) const {
    if constexpr (is_svd) {
      by_columns([&](int j) {
        Blocks::write_to_all(sizes[j], sqrt(squares(0, m, j) / squares(m, n, j)));
      });
      by_columns([&](int j) { store_triplet(j, sizes, scale, negligible, is_fine); });
      if (Blocks::rank() == 0) {
        complete_basis<T, Cols>(m, n, u.of(Blocks::number()));
      }
    } else {
      by_columns([&](int j) { Blocks::write_to_all(sizes[j], -rayleigh_quotient(j, scale)); });
      by_columns([&](int j) { store_pair(j, sizes, scale, is_fine); });
    }
  }

  // Of the scaled matrix. It bounds the eigenvalues, as Frobenius's norm does.
  __device__ R one_norm(R scale, R* sizes) const {
    by_columns([&](int j) {
      Blocks::write_to_all(sizes[j],
                           Warp::sum<R>(m, [&](int i) { return rough_size(given(i, j) * scale); }));
    });
    return Limits::headroom * size_of_line(n, [&](Index j) { return sizes[j]; });
  }

  // Of the matrix as it was, so that the shift costs the values little. It normalises the column.
  [[nodiscard]] __device__ R rayleigh_quotient(int j, R scale) const {
    const Divisor<T> divided(T{sqrt(squares(0, m, j))});
    for (int i = lane(); i < m; i += warp_size) {
      at(i, j) = divided(at(i, j));
    }
    __syncwarp();
    return 2 * Warp::sum<R>(m, [&](int i) {
             T sum = at(i, j) * (real(a(Blocks::number(), i, i)) * scale * R{0.5});
#pragma unroll 4
             for (int k = 0; k < i; ++k) {
               sum = multiply_add(a(Blocks::number(), i, k) * scale, at(k, j), sum);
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
      u(Blocks::number(), i, rank) = is_fine ? at(i, j) : not_a_number<T>();
    }
    write_once(values(Blocks::number(), rank, 0),
               is_fine ? -negated[j] * scale_for(scale) : not_a_number<R>());
  }

  __device__ void store_triplet(int j, const R* sizes, R scale, R negligible, bool is_fine) const {
    const int rank = rank_of(j, sizes, is_fine);
    const bool is_found = Limits::is_found(sizes[j], negligible);
    const Divisor<T> in_u(T{sqrt(squares(0, m, j))});
    const Divisor<T> in_v(T{sqrt(squares(m, n, j))});
    for (int i = lane(); i < m + n; i += warp_size) {
      const T element = (i < m ? in_u : in_v)(i >= m || is_found ? at(i, j) : T{});
      (i < m ? u(Blocks::number(), i, rank) : v(Blocks::number(), i - m, rank)) =
          is_fine ? element : not_a_number<T>();
    }
    write_once(values(Blocks::number(), rank, 0),
               is_fine ? sizes[j] / Limits::headroom * scale_for(scale) : not_a_number<R>());
  }
};

}  // namespace lazuli::detail::device
