// The eigenvectors of a real symmetric tridiagonal matrix, all at once: its eigenvalues by
// multisection, a vector for each by inverse iteration, and then Gram and Schmidt's method.
#pragma once
#include <lazuli/codegen/skeletons/spectra/team_columns.cuh>
#include <lazuli/codegen/steps/shared/pivots.cuh>

namespace lazuli::detail::device {

// It is in shared memory. Its elements are less than 4*Order, which is a multiple of 8.
template <class R, int Order, int Width>
class Tridiagonal {
 public:
  using Column = TeamColumn<R, Order, Width>;

  // Rows past the last stand apart, with values that are greater than any other.
  __device__ void clear() {
    for (int i = thread(); i <= Order; i += Order * Width) {
      set(i, 32 * Order, 0);
    }
  }

  __device__ void set(int i, R diagonal, R to_the_next) {
    rows_[i].diagonal = diagonal;
    rows_[i + 1].square_before = fmax(to_the_next * to_the_next, roundoff * roundoff);
    beside_[i] = to_the_next;
  }

  // That of the team's number, from the largest value down. They are always orthonormal. If the
  // iteration has failed to give n directions, they are the axes. `room` has 3*Order² elements.
  __device__ Column vector(int n, R* room) {
    const R bound = gershgorin_bound(n);
    // From this far away, all the vectors of a cluster grow alike, and so stay independent.
    shifts_[Column::number()] = value(n - 1 - Column::number(), bound) + 16 * roundoff * bound;
    __syncthreads();
    if (thread() < n) {
      iterate(n, shifts_[thread()], roundoff * fmax(bound, R{1}), room + thread());
    }
    __syncthreads();
    Column column;
    const int j = Column::number();
    column.for_each([&](R& element, int i) { element = j < n ? room[i * Order + j] : R{1}; });
    if (!make_orthonormal(n, column)) {
      column.for_each([&](R& element, int i) { element = i == j ? 1 : 0; });
    }
    return column;
  }

 private:
  using Team = Lanes<Width>;
  static constexpr R roundoff = PivotLimits<R>::roundoff;

  struct alignas(2 * sizeof(R)) Row {
    R diagonal;
    R square_before;
  };

  [[nodiscard]] __device__ R gershgorin_bound(int n) const {
    R own = 0;
    for (int i = lane(); i < n; i += warp_size) {
      own = fmax(own, fabs(rows_[i].diagonal) + fabs(beside_[i]) + fabs(beside_[max(i - 1, 0)]));
    }
    return Warp::largest(own);
  }

  // The leading minors of T - x change their sign once for each eigenvalue below x.
  [[nodiscard]] __device__ int count_below(R x) const {
    constexpr int steps_in_range = sizeof(R);
    R minor = rows_[0].diagonal - x;
    R before = 1;
    int count = minor < 0 ? 1 : 0;
#pragma unroll 2
    for (int first = 1; first <= Order; first += steps_in_range) {
      unsigned signs = sign_word(minor) >> 31;
#pragma unroll
      for (int i = 0; i < steps_in_range; ++i) {
        const Row row = rows_[first + i];
        const R next = fma(row.diagonal - x, minor, -row.square_before * before);
        before = minor;
        minor = next;
        signs = __funnelshift_l(sign_word(minor), signs, 1);
      }
      count += __popc((signs ^ signs >> 1) & ((1 << steps_in_range) - 1));
      const R scale = scale_for(fabs(minor) + fabs(before));
      minor *= scale;
      before *= scale;
    }
    return count;
  }

  __device__ static unsigned sign_word(float x) { return with_bits_of<unsigned>(x); }
  __device__ static unsigned sign_word(double x) { return __double2hiint(x); }

  // The eigenvalue that has so many below it. Each lane tries one point of the interval.
  [[nodiscard]] __device__ R value(int below, R bound) const {
    R low = -bound;
    for (R step = 2 * bound; step > 4 * roundoff * bound;) {
      step *= R{1} / (Width + 1);
      const bool is_past = count_below(fma(step, static_cast<R>(Team::rank() + 1), low)) <= below;
      low = fma(step, static_cast<R>(Team::total(is_past ? 1 : 0)), low);
    }
    return low;
  }

  // One equation, from the column of its pivot on.
  struct Equation {
    R first;
    R second;
    R third;
    R right;
  };

  static constexpr int together = 4;  // rows whose loads are on their way at once
  static constexpr int to_seconds = Order * Order;
  static constexpr int to_thirds = 2 * Order * Order;

  // Solves with T - shift twice, from random numbers. Element i goes to x[i*Order], and the two
  // diagonals of U lie behind all those.
  __device__ void iterate(int n, R shift, R least_pivot, R* x) const {
#pragma unroll 1
    for (int pass = 0; pass < 2; ++pass) {
      eliminate(shift, least_pivot, x, [&](int i) {
        const auto drawn = static_cast<int>(random_bits(thread(), i, 24));
        const R given = pass == 0 ? drawn * R{0x1p-23} - 1 : x[min(i, Order - 1) * Order];
        return i < n ? given * roundoff : 0;
      });
      substitute(x);
    }
  }

  template <class Right>
  __device__ void eliminate(R shift, R least_pivot, R* x, const Right& right) const {
    Equation left{rows_[0].diagonal - shift, beside_[0], 0, right(0)};
#pragma unroll 1
    for (int top = 0; top < Order; top += together) {
      R rights[together];
#pragma unroll
      for (int e = 0; e < together; ++e) {
        rights[e] = right(top + e + 1);
      }
#pragma unroll
      for (int e = 0, i = top; e < together; ++e, ++i) {
        const Equation next{beside_[i], rows_[i + 1].diagonal - shift, beside_[i + 1], rights[e]};
        const bool swaps = fabs(next.first) > fabs(left.first);
        const Equation pivot = swaps ? next : left;
        const Equation other = swaps ? left : next;
        const R rate =
            rough_reciprocal(fabs(pivot.first) < least_pivot ? least_pivot : pivot.first);
        const R second = x[to_seconds + i * Order] = pivot.second * rate;
        const R third = x[to_thirds + i * Order] = pivot.third * rate;
        const R solved = x[i * Order] = pivot.right * rate;
        left = {fma(-other.first, second, other.second), fma(-other.first, third, other.third), 0,
                fma(-other.first, solved, other.right)};
      }
    }
  }

  __device__ static void substitute(R* x) {
    R next = 0;
    R after_next = 0;
#pragma unroll 1
    for (int last = Order - 1; last >= 0; last -= together) {
      Equation rows[together];
#pragma unroll
      for (int e = 0, at = last * Order; e < together; ++e, at -= Order) {
        rows[e] = {1, x[to_seconds + at], x[to_thirds + at], x[at]};
      }
#pragma unroll
      for (int e = 0; e < together; ++e) {
        const R found = fma(-rows[e].second, next, fma(-rows[e].third, after_next, rows[e].right));
        after_next = next;
        x[(last - e) * Order] = next = found;
      }
    }
  }

  // Columns that a pass finds nearly orthogonal, it leaves orthogonal to working precision.
  __device__ bool make_orthonormal(int n, Column& column) {
    const auto squares = [&] { return column.sum([](R x, int /*i*/) { return x * x; }); };
    const auto normalise = [&] {
      const R rate = rsqrt(squares());
      column.for_each([&](R& element, int /*i*/) { element *= rate; });
    };
    normalise();
#pragma unroll 1
    for (int pass = 0; pass < 3; ++pass) {
      // A sum of squares that has left the range would not have normalised its column.
      bool is_skew = !(fabs(squares() - 1) < R{0.25});
#pragma unroll 1
      for (int k = 0; k < n - 1; ++k) {
        R* const settled = settled_[k % 2];
        if (Column::is_in_warp(k)) {
          if (const R of_own = squares(); Column::number() == k) {
            column.for_each([&](R element, int i) { settled[i] = element; });
            settled[Order] = 1 / of_own;
          }
        }
        __syncthreads();
        if (Column::has_warp_past(k)) {
          const R along = column.along(settled);
          const R share = Column::number() > k && Column::number() < n ? along * settled[Order] : 0;
          is_skew |= !(fabs(share) < R{0.25} / Order);
          column.subtract(share, settled);
        }
      }
      normalise();
      if (__syncthreads_or(is_skew ? 1 : 0) == 0) {
        return true;
      }
    }
    return false;
  }

  Row rows_[Order + 2];
  R beside_[Order + 1];
  R shifts_[Order];
  R settled_[2][Order + 1];  // a column, and 1 over its sum of squares
};

}  // namespace lazuli::detail::device
