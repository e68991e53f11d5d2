// The eigenvalues and the singular values of a matrix in the registers of a few lanes.
#pragma once
#include <lazuli/codegen/skeletons/factors/jacobi.cuh>

namespace lazuli::detail::device {

// Each of N neighbouring lanes has a column, and they rotate those in pairs until all are
// orthogonal. All the lanes of a warp call it, and those without a matrix give zeros.
template <class T, int M, int N>
class OneSidedJacobi {
 public:
  __device__ static int col() { return lane() % N; }

  // A shift makes the matrix definite. Its singular vectors are then its eigenvectors, and the
  // columns become those. The values come from the matrix as it was, so the shift costs them
  // little.
  template <class A, class Store>
  __device__ Outcome eigh(const A& a, const Store& store) {
    const bool all_finite = load([&](int i) { return hermitian_element<T>(a, i, col()); });
    R sizes = 0;
#pragma unroll
    for (const T element : column_) {
      sizes += rough_size(element);
    }
    const R bound = fmin(over_team(sizes, greater<R>), sqrt(over_team(squares(column_), plus)));
#pragma unroll
    for (int i = 0; i < M; ++i) {
      column_[i] = column_[i] + (i == col() ? Limits::shift(bound) : 0);
    }
    const bool has_converged = iterate(nullptr, 0);
    normalise(column_);
    const R value = all_finite ? rayleigh_quotient(a) : 0;
    const int rank = rank_of(value);
    __syncwarp();
    store(rank, value * scale_for(scale_), column_);
    return outcome_of(all_finite, has_converged);
  }

  // A column of U is zero if its singular value is too small for it to be found. See
  // complete_basis.
  template <class A, class Store>
  __device__ Outcome svd(const A& a, const Store& store) {
    const bool all_finite = load([&](int i) { return a(i, col()); });
    T right[N];
#pragma unroll
    for (int i = 0; i < N; ++i) {
      right[i] = Convert<T>::from(i == col());
    }
    const R negligible = Limits::negligible(over_team(squares(column_), plus));
    const bool has_converged = iterate(right, negligible);
    const R value = normalise(column_) / normalise(right) / Limits::headroom;
    const bool is_found = Limits::is_found(value * Limits::headroom, negligible);
    found_ = __popc(ballot_of_team(is_found));
#pragma unroll
    for (T& element : column_) {
      element = is_found ? element : T{};
    }
    const int rank = rank_of(-value);
    __syncwarp();
    store(rank, value * scale_for(scale_), column_, right);
    return outcome_of(all_finite, has_converged);
  }

  // Once U is stored, this replaces each column of zeros by one that is orthogonal to all before
  // it. A team without a matrix only keeps in step.
  template <class U>
  __device__ void complete_basis(bool has_matrix, const U& u) const {
    const int found = has_matrix ? found_ : N;
#pragma unroll 1
    for (int j = -Warp::largest(-found); j < N; ++j) {
      const int rows = j < found ? 0 : M;
      const int axis = start_from_an_axis(rows, j, u);
      project_out(rows, j, rows > 0 ? conj(u(axis, col())) : T{}, u);
      // Each lane starts in another row, and so in another bank of shared memory.
      const T share = sum_to(rows, [&](int k) {
        const int i = (k + (M % 2 == 0 ? col() : 0)) % M;
        return conj(u(i, col())) * u(i, j);
      });
      project_out(rows, j, share, u);
      const R norm = sqrt(sum_to(rows, [&](int i) { return squared_size(u(i, j)); }));
      __syncwarp();
      for (int i = col(); i < rows; i += N) {
        u(i, j) = u(i, j) / norm;
      }
      __syncwarp();
    }
  }

 private:
  using R = RealOf<T>;
  using Limits = ColumnLimits<R>;

  __device__ static R plus(R a, R b) { return a + b; }
  __device__ static int first_lane() { return lane() - col(); }

  __device__ static Outcome outcome_of(bool all_finite, bool has_converged) {
    if (!all_finite) {
      return Outcome::not_finite;
    }
    return has_converged ? Outcome::fine : Outcome::unconverged;
  }

  __device__ static unsigned ballot_of_team(bool own) {
    return __ballot_sync(~0U, own ? 1 : 0) >> first_lane() << (warp_size - N);
  }
  __device__ static bool any_in_team(bool own) { return ballot_of_team(own) != 0; }

  template <class Merge>
  __device__ static R over_team(R own, const Merge& merge) {
    R all = from_any_lane(own, first_lane());
#pragma unroll
    for (int k = 1; k < N; ++k) {
      all = merge(all, from_any_lane(own, first_lane() + k));
    }
    return all;
  }

  __device__ static int rank_of(R value) {
    int rank = 0;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const R other = from_any_lane(value, first_lane() + k);
      rank += other < value || (other == value && k < col()) ? 1 : 0;
    }
    return rank;
  }

  template <int Size>
  __device__ static R squares(const T (&column)[Size]) {
    R sums[2] = {};
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      sums[i % 2] = squared_size(column[i], sums[i % 2]);
    }
    return sums[0] + sums[1];
  }

  // Returns the norm that it had.
  template <int Size>
  __device__ static R normalise(T (&column)[Size]) {
    const R norm = sqrt(squares(column));
    const Divisor<T> divided(T{norm});
#pragma unroll
    for (T& element : column) {
      element = divided(element);
    }
    return norm;
  }

  // Returns whether the matrix is finite. If it is not, the columns are zeros.
  template <class Column>
  __device__ bool load(const Column& element) {
    R largest = 0;
    bool is_spoilt = false;
#pragma unroll
    for (int i = 0; i < M; ++i) {
      column_[i] = element(i);
      largest = fmax(largest, rough_size(column_[i]));
      is_spoilt = is_spoilt || !is_finite(column_[i]);
    }
    is_spoilt = any_in_team(is_spoilt);
    scale_ = scale_for(over_team(largest, greater<R>));
#pragma unroll
    for (T& each : column_) {
      each = is_spoilt ? T{} : each * scale_ * Limits::headroom;
    }
    return !is_spoilt;
  }

  template <class A>
  [[nodiscard]] __device__ R rayleigh_quotient(const A& a) const {
    R quotient = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      T sum = column_[i] * (real(a(i, i)) * scale_ * R{0.5});
#pragma unroll
      for (int j = 0; j < i; ++j) {
        sum = multiply_add(a(i, j) * scale_, column_[j], sum);
      }
      quotient += real(conj(column_[i]) * sum);
    }
    return 2 * quotient;
  }

  // In round k, the columns whose numbers add up to k modulo N are pairs. `right` rotates with the
  // columns, if it is there. Those with a negligible sum of squares are left alone.
  __device__ bool iterate(T* right, R negligible) {
    bool is_far = true;
#pragma unroll 1
    for (int sweep = 0; sweep < most_sweeps && Warp::any(is_far); ++sweep) {
      const bool was_far = is_far;
      is_far = false;
#pragma unroll 1
      for (int round = 0; round < N; ++round) {
        const int partner = round - col() + (round < col() ? N : 0);
        is_far |= rotate(first_lane() + partner, was_far, right, negligible);
      }
      is_far = any_in_team(is_far);
    }
    return !is_far;
  }

  // Returns whether the two were further from orthogonal than rounding explains. A team that has
  // finished rotates no more, so that its results do not depend on its neighbours.
  __device__ bool rotate(int partner, bool may_rotate, T* right, R negligible) {
    T other[M];
    T sums[2] = {};
#pragma unroll
    for (int i = 0; i < M; ++i) {
      other[i] = from_any_lane(column_[i], partner);
      sums[i % 2] = multiply_add(conj(column_[i]), other[i], sums[i % 2]);
    }
    T across = sums[0] + sums[1];
    if constexpr (!is_same<T, R>) {  // the two would round its imaginary part differently
      const T theirs = from_any_lane(across, partner);
      across = partner < lane() ? conj(theirs) : across;
    }
    const R own_squares = squares(column_);
    const R their_squares = from_any_lane(own_squares, partner);
    const R noise = Limits::noise(own_squares, their_squares);
    const bool rotates = may_rotate && partner != lane() && lane() < warp_size / N * N &&
                         fmin(own_squares, their_squares) > negligible &&
                         squared_size(across) > noise;
    if (Warp::any(rotates)) {
      const R gap = (their_squares - own_squares) * R{0.5};
      const Rotation<T> rotation(gap == 0 && partner < lane() ? -gap : gap, rotates ? across : T{});
#pragma unroll
      for (int i = 0; i < M; ++i) {
        column_[i] = rotation.first(column_[i], other[i]);
      }
#pragma unroll
      for (int i = 0; i < N && right != nullptr; ++i) {
        right[i] = rotation.first(right[i], from_any_lane(right[i], partner));
      }
    }
    return rotates && squared_size(across) > Limits::margin(M) * noise;
  }

  // It is for rare work, so it stays a loop.
  template <class Term>
  __device__ static auto sum_to(int count, const Term& term) {
    decltype(term(0)) total{};
#pragma unroll 4
    for (int k = 0; k < count; ++k) {
      total = total + term(k);
    }
    return total;
  }

  // Column j becomes the axis that those before it cover least.
  template <class U>
  __device__ static int start_from_an_axis(int rows, int j, const U& u) {
    R least = 2;
    int axis = 0;
    for (int i = col(); i < rows; i += N) {
      const R covered = sum_to(j, [&](int k) { return squared_size(u(i, k)); });
      axis = covered < least ? i : axis;
      least = fmin(least, covered);
    }
    const unsigned best = ballot_of_team(rank_of(least) == 0) >> (warp_size - N);
    axis = from_any_lane(axis, first_lane() + __ffs(static_cast<int>(best)) - 1);
    if (col() == 0 && rows > 0) {
      u(axis, j) = T{1};
    }
    __syncwarp();
    return axis;
  }

  // Lane k knows what share of column j lies along column k. Each lane mends its own rows.
  template <class U>
  __device__ static void project_out(int rows, int j, T share, const U& u) {
    __syncwarp();
#pragma unroll 1
    for (int top = 0; top < M; top += N) {
      const int i = top + col();
      const T along = sum_to(j, [&](int k) {
        return from_any_lane(share, first_lane() + k) * (i < rows ? u(i, k) : T{});
      });
      if (i < rows) {
        u(i, j) = u(i, j) - along;
      }
    }
    __syncwarp();
  }

  T column_[M];
  R scale_;
  int found_;  // columns of U
};

}  // namespace lazuli::detail::device
