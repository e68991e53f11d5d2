// Householder's QR of a matrix in memory, with an explicit Q.
#pragma once
#include <lazuli/codegen/skeletons/common/divisor.cuh>
#include <lazuli/codegen/skeletons/common/lanes.cuh>
#include <lazuli/codegen/steps/shared/small_solves.cuh>

namespace lazuli::detail::device {

// I - tau*v*v' takes a column to beta times its first axis, as in LAPACK. The first element of v is
// 1, and the others are the column's times `factor`. The column has to be well within range.
template <class T>
struct Reflector {
  T beta;
  T tau{};
  T factor{};

  __device__ Reflector(T first, RealOf<T> squares_of_the_rest) : beta(first) {
    if (squares_of_the_rest != 0 || imag(first) != 0) {
      const auto size = -copysign(sqrt(squared_size(first, squares_of_the_rest)), real(first));
      beta = T{size};
      tau = Divisor<T>(beta)(beta - first);
      factor = Divisor<T>(first - beta)(T{1});
    }
  }
};

// A team of `Width` lanes has a column at a time. Several teams are the warps of a block.
template <class T, int Width, int Teams, class Q, class R>
class Householder {
 public:
  // Q is m×k and R is k×n, where k is the lesser of m and n. The columns of both are contiguous.
  __device__ Householder(int m, int n, const Q& q, const R& r)
      : m_(m), n_(n), k_(min(m, n)), q_(q), r_(r) {}

  // If the matrix is not finite, it returns false and the factors are NaN. Q may be where A is.
  template <class A>
  [[nodiscard]] __device__ bool factorise(const A& a) const {
    bool is_spoilt = false;
    for_each([&](int i, int j) {
      work(i, j) = a(i, j);
      is_spoilt = is_spoilt || !is_finite(work(i, j));
    });
    is_spoilt = Teams > 1 ? __syncthreads_or(is_spoilt ? 1 : 0) != 0 : Team::any(is_spoilt);
    wait();
#pragma unroll 1
    for (int k = 0; k < k_ && !is_spoilt; ++k) {
      make_reflector(k);
      reflect(k, conj(q_(k, k)), n_);
    }
    for_each([&](int i, int j) {
      if (is_spoilt) {
        work(i, j) = not_a_number<T>();
      }
      if (i < k_ && j < k_ && (i != j || is_spoilt)) {
        r_(i, j) = i < j || is_spoilt ? q_(i, j) : T{};
        q_(i, j) = i < j && !is_spoilt ? T{} : q_(i, j);
      }
    });
    wait();
    if (!is_spoilt) {
      form_q();
    }
    return !is_spoilt;
  }

 private:
  using Team = Lanes<Width, Pace::own>;

  __device__ static int team() { return Teams == 1 ? 0 : warp(); }
  __device__ static void wait() { Teams > 1 ? __syncthreads() : Team::wait(); }

  // The columns that Q has no room for are worked on in R.
  [[nodiscard]] __device__ T& work(int i, int j) const { return j < k_ ? q_(i, j) : r_(i, j); }

  template <class Visit>
  __device__ void for_each(const Visit& visit) const {
#pragma unroll 1
    for (int j = team(); j < n_; j += Teams) {
      for (int i = Team::rank(); i < m_; i += Width) {
        visit(i, j);
      }
    }
  }

  __device__ void form_q() const {
#pragma unroll 1
    for (int k = k_ - 1; k >= 0; --k) {
      const T tau = q_(k, k);
      reflect(k, tau, k_);
      for (int i = k + Team::rank(); i < m_ && team() == 0; i += Width) {
        q_(i, k) = i == k ? T{1} - tau : -tau * q_(i, k);
      }
      wait();
    }
  }

  // It leaves tau on the diagonal of Q, with the rest of v below it.
  __device__ void make_reflector(int k) const {
    if (team() == 0) {
      RealOf<T> largest = 0;
      for (int i = k + Team::rank(); i < m_; i += Width) {
        largest = fmax(largest, rough_size(q_(i, k)));
      }
      const RealOf<T> scale = scale_for(Team::largest(largest));
      const auto square = [&](int i) { return squared_size(q_(k + 1 + i, k) * scale); };
      const Reflector<T> reflector(q_(k, k) * scale,
                                   Team::template sum<RealOf<T>>(m_ - k - 1, square));
      Team::wait();
      for (int i = k + Team::rank(); i < m_; i += Width) {
        q_(i, k) = i == k ? reflector.tau : q_(i, k) * scale * reflector.factor;
      }
      if (Team::rank() == 0) {
        r_(k, k) = reflector.beta * scale_for(scale);
      }
    }
    wait();
  }

  // The columns after k, as far as `end`.
  __device__ void reflect(int k, T tau, int end) const {
    if constexpr (Teams == 1) {
      4 * n_ >= Width ? reflect_by_lanes<1>(k, tau, end) : reflect_by_teams(k, tau, end);
    } else {
      4 * n_ >= m_ ? reflect_by_lanes<4>(k, tau, end) : reflect_by_teams(k, tau, end);
    }
    wait();
  }

  // Where there are enough columns, each goes to so few lanes that its sum takes hardly any
  // shuffles. Each starts in another row, so that they do not meet in one bank of shared memory.
  template <int Count>
  __device__ void reflect_by_lanes(int k, T tau, int end) const {
    using Few = Lanes<Count, Pace::own>;
    const int own = (team() * Width + Team::rank()) / Count;
    const int below = m_ - k - 1;
    const int start = below > 0 ? own * ((Count - m_) & (warp_size - 1)) % warp_size % below : 0;
    const auto row = [&](int e) { return 1 + e + start - (e + start < below ? 0 : below); };
    const T* const v = &q_(k, k);
#pragma unroll 1
    for (int j = k + 1 + own; j < end; j += Teams * Width / Count) {
      // Where the column is in Q, the compiler can tell that it is in shared memory.
      const auto reflect_column = [&](T* column) {
        T sum = Few::rank() == 0 ? *column : T{};
#pragma unroll 4
        for (int e = Few::rank(); e < below; e += Count) {
          sum = multiply_add(conj(v[row(e)]), column[row(e)], sum);
        }
        sum = -tau * Few::total(sum);
        if (Few::rank() == 0) {
          *column = *column + sum;
        }
        add_multiple<Count>(sum, v, column, below, row);
      };
      j < k_ ? reflect_column(&q_(k, j)) : reflect_column(&r_(k, j));
    }
  }

  // The loads of several rows go ahead of their stores, which the compiler would not dare.
  template <int Count, class Row>
  __device__ static void add_multiple(T factor, const T* v, T* column, int rows, const Row& row) {
    constexpr int together = 4;
#pragma unroll 1
    for (int first = lane() % Count; first < rows; first += together * Count) {
      T results[together];
#pragma unroll
      for (int e = 0; e < together; ++e) {
        const int i = row(first + e * Count < rows ? first + e * Count : first);
        results[e] = multiply_add(v[i], factor, column[i]);
      }
#pragma unroll
      for (int e = 0; e < together; ++e) {
        if (first + e * Count < rows) {
          column[row(first + e * Count)] = results[e];
        }
      }
    }
  }

  __device__ void reflect_by_teams(int k, T tau, int end) const {
    const auto v = [&](int i) { return i == k ? T{1} : q_(i, k); };
#pragma unroll 1
    for (int j = k + 1 + team(); j < end; j += Teams) {
      T sum{};
#pragma unroll 2
      for (int i = k + Team::rank(); i < m_; i += Width) {
        sum = multiply_add(conj(v(i)), work(i, j), sum);
      }
      sum = -tau * Team::total(sum);
#pragma unroll 2
      for (int i = k + Team::rank(); i < m_; i += Width) {
        work(i, j) = multiply_add(v(i), sum, work(i, j));
      }
    }
  }

  int m_;
  int n_;
  int k_;
  const Q& q_;
  const R& r_;
};

}  // namespace lazuli::detail::device
