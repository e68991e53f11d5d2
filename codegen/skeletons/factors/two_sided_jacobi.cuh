// The eigenvalues of a matrix in one thread's registers.
#pragma once
#include <lazuli/codegen/skeletons/factors/jacobi.cuh>

namespace lazuli::detail::device {

// One thread rotates the rows and columns of a whole matrix.
template <class T, int N>
class TwoSidedJacobi {
 public:
  // `vectors` may be where `a` is.
  template <class A, class Values, class Vectors>
  __device__ Outcome eigh(const A& a, const Values& values, const Vectors& vectors) {
    R largest = 0;
    bool all_finite = true;
    for_each_pair([&](int p, int q) { above_[p][q] = conj(T{a(q, p)}); });
#pragma unroll
    for (int p = 0; p < N; ++p) {
      diagonal_[p] = real(a(p, p));
      largest = fmax(largest, fabs(diagonal_[p]));
      all_finite = all_finite && isfinite(diagonal_[p]);
      vectors_[p][p] = T{1};
    }
    for_each_pair([&](int p, int q) {
      largest = fmax(largest, rough_size(above_[p][q]));
      all_finite = all_finite && is_finite(above_[p][q]);
    });
    const R scale = scale_for(largest);
    for_each_pair([&](int p, int q) { above_[p][q] = above_[p][q] * scale; });
#pragma unroll
    for (R& element : diagonal_) {
      element *= scale;
    }
    const Outcome outcome = all_finite ? iterate(largest * scale) : Outcome::not_finite;
    const bool is_fine = outcome == Outcome::fine;
#pragma unroll
    for (int p = 0; p < N; ++p) {
      const int rank = is_fine ? rank_of(p) : p;
      values(rank) = is_fine ? diagonal_[p] * scale_for(scale) : not_a_number<R>();
#pragma unroll
      for (int i = 0; i < N; ++i) {
        vectors(i, rank) = is_fine ? vectors_[p][i] : not_a_number<T>();
      }
    }
    return outcome;
  }

 private:
  using R = RealOf<T>;

  template <class Visit>
  __device__ static void for_each_pair(const Visit& visit) {
#pragma unroll
    for (int p = 0; p < N; ++p) {
#pragma unroll
      for (int q = p + 1; q < N; ++q) {
        visit(p, q);
      }
    }
  }

  __device__ Outcome iterate(R largest) {
#pragma unroll 1
    for (int sweep = 0; sweep < most_sweeps; ++sweep) {
      R squares = 0;
      for_each_pair([&](int p, int q) { squares = squared_size(above_[p][q], squares); });
      if (squares <= squared_size(largest * PivotLimits<R>::roundoff)) {
        return Outcome::fine;
      }
      for_each_pair([&](int p, int q) { rotate(p, q); });
    }
    return Outcome::unconverged;
  }

  __device__ void rotate(int p, int q) {
    const Rotation<T> rotation((diagonal_[q] - diagonal_[p]) * R{0.5}, above_[p][q]);
    diagonal_[p] -= rotation.shift;
    diagonal_[q] += rotation.shift;
    above_[p][q] = T{};
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const T of_p = vectors_[p][i];
      vectors_[p][i] = rotation.first(of_p, vectors_[q][i]);
      vectors_[q][i] = rotation.second(of_p, vectors_[q][i]);
      if (i != p && i != q) {
        const T in_p = element(i, p);
        const T in_q = element(i, q);
        set(i, p, rotation.first(in_p, in_q));
        set(i, q, rotation.second(in_p, in_q));
      }
    }
  }

  [[nodiscard]] __device__ T element(int i, int j) const {
    return i < j ? above_[i][j] : conj(above_[j][i]);
  }
  __device__ void set(int i, int j, T value) {
    above_[min(i, j)][max(i, j)] = i < j ? value : conj(value);
  }

  [[nodiscard]] __device__ int rank_of(int p) const {
    int rank = 0;
#pragma unroll
    for (int q = 0; q < N; ++q) {
      const bool is_before = q < p ? diagonal_[q] <= diagonal_[p] : diagonal_[q] < diagonal_[p];
      rank += is_before ? 1 : 0;
    }
    return rank;
  }

  R diagonal_[N];
  T above_[N][N];
  T vectors_[N][N] = {};  // by columns
};

}  // namespace lazuli::detail::device
