// LU and Cholesky's method on a matrix in registers.
//
// The rows are dealt out to the `Width` lanes of a team, and the columns to `Teams` teams. Several
// teams are the warps of a block. Rows never move: each only keeps track of its position.
#pragma once
#include <lazuli/codegen/skeletons/common/divisor.cuh>
#include <lazuli/codegen/skeletons/common/lanes.cuh>
#include <lazuli/codegen/steps/shared/indexing.cuh>
#include <lazuli/codegen/steps/shared/row_scales.cuh>

namespace lazuli::detail::device {

// Fills in what each row is to be divided by, and returns whether any is not 1.
template <class A, class R, class Team>
__device__ bool find_row_scales(int n, const A& a, R* scales, Team team) {
  for (auto i = static_cast<int>(team.rank()); i < n; i += team.size()) {
    scales[i] = size_of_line(n, [&](Index j) { return a(i, static_cast<int>(j)); });
  }
  team.wait();
  const auto column_size = [&](Index j) {
    R largest = 0;
#pragma unroll 1
    for (int i = 0; i < n; ++i) {
      largest = fmax(largest, rough_size(a(i, static_cast<int>(j))));
    }
    return largest;
  };
  return choose_row_scales(n, scales, column_size, team);
}

template <class T, Factored How, int Order, int Width, int Teams = 1>
class Elimination {
 public:
  using Team = Lanes<Width>;

  // It takes the matrix of order n, which is at most `Order`.
  template <class A>
  __device__ Elimination(int n, const A& a) : n_(n) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      positions_[r] = row(r);
#pragma unroll
      for (int c = 0; c < cols; ++c) {
        const bool is_read = row(r) < n && col(c) < n && (is_lu || row(r) >= col(c));
        at_[c][r] = is_read ? a(row(r), col(c)) : T{};
      }
    }
  }

  // Of the thread's own elements.
  [[nodiscard]] __device__ bool is_all_finite() const {
    T zero{};
#pragma unroll
    for (int e = 0; e < rows * cols; ++e) {
      zero = multiply_add(at_[e / rows][e % rows], T{}, zero);
    }
    return is_zero(zero);
  }

  // The team that has column k calls note(k, position, pivot), where the position is that from
  // which the pivot's row came. Cholesky's pivots are the squares of its diagonal.
  template <class Note>
  __device__ void factorise(const Note& note) {
#pragma unroll
    for (int c = 0; c < cols; ++c) {
#pragma unroll 1
      for (int owner = 0; owner < Teams && c * Teams + owner < n_; ++owner) {
        const int k = c * Teams + owner;
        Step step{};
        if (team() == owner) {
          step = is_lu ? divide_by_pivot(at_[c], k, note) : divide_by_root(at_[c], k, note);
        }
        if constexpr (Teams > 1) {
          pass_on(step, k, owner);
        }
        update(step, c, k);
      }
    }
  }

  // Calls visit(row, position) for the thread's rows.
  template <class Visit>
  __device__ void for_each_row(const Visit& visit) const {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (row(r) < n_ && team() == 0) {
        visit(row(r), positions_[r]);
      }
    }
  }

  // As LAPACK leaves them.
  template <class Factors>
  __device__ void store(const Factors& factors) const {
#pragma unroll
    for (int e = 0; e < rows * cols; ++e) {
      if (row(e % rows) < n_ && col(e / rows) < n_) {
        factors(positions_[e % rows], col(e / rows)) = at_[e / rows][e % rows];
      }
    }
  }

 private:
  using R = RealOf<T>;
  static constexpr bool is_lu = How == Factored::lu;
  static constexpr int rows = divide_up(Order, Width);
  static constexpr int cols = Order / Teams;
  static constexpr int row_bits = 8;

  struct Step {
    T multipliers[rows];  // 0 for the rows that are finished
    int pivot;            // its position, above its row

    [[nodiscard]] __device__ int row() const { return pivot & ((1 << row_bits) - 1); }
    [[nodiscard]] __device__ int position() const { return pivot >> row_bits; }
  };

  __device__ static int team() { return Teams == 1 ? 0 : warp(); }
  __device__ static int row(int r) { return r * Width + Team::rank(); }
  __device__ static int col(int c) { return c * Teams + team(); }

  // Sizes compare as their bits do, and then even a NaN has its place.
  __device__ static auto bits_of_size(T element) {
    if constexpr (is_same<R, float>) {
      return with_bits_of<int>(fabs(rough_size(element)));
    } else {
      return with_bits_of<Index>(fabs(rough_size(element)));
    }
  }

  // Of equal elements it takes the first, as LAPACK does.
  [[nodiscard]] __device__ int pivot_in(const T (&column)[rows], int k) const {
    using Bits = decltype(bits_of_size(T{}));
    Bits sizes[rows];
    Bits largest = 0;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      sizes[r] = positions_[r] >= k ? bits_of_size(column[r]) : -1;
      largest = max(largest, sizes[r]);
    }
    largest = Team::largest(largest);
    int first = 1 << 2 * row_bits;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      first = sizes[r] == largest ? min(first, positions_[r] << row_bits | row(r)) : first;
    }
    return -Team::largest(-first);
  }

  template <class Note>
  __device__ Step divide_by_pivot(T (&column)[rows], int k, const Note& note) const {
    Step step{{}, pivot_in(column, k)};
    const T pivot = Team::element(column, step.row());
    note(k, step.position(), pivot);
    const Divisor<T> divided(pivot);
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      const bool is_below = positions_[r] >= k && row(r) != step.row();
      step.multipliers[r] = is_below ? divided(column[r]) : T{};
      column[r] = is_below ? step.multipliers[r] : column[r];
    }
    return step;
  }

  template <class Note>
  __device__ Step divide_by_root(T (&column)[rows], int k, const Note& note) const {
    Step step{};
    const R pivot = real(Team::element(column, k));
    note(k, k, T{pivot});
    const R root = sqrt(pivot);
    const Divisor<T> divided(T{root});
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      step.multipliers[r] = row(r) > k ? divided(column[r]) : T{};
      column[r] = row(r) == k ? T{root} : step.multipliers[r];
    }
    return step;
  }

  // Steps take turns at two places, so that one barrier serves each.
  __device__ static T* passed_on(int k) {
    __shared__ T multipliers[2][rows * Width];
    return multipliers[k % 2];
  }

  __device__ static T multiplier_of(int i, const Step& step, int k) {
    if constexpr (Teams > 1) {
      return passed_on(k)[i];
    } else {
      return Team::element(step.multipliers, i);
    }
  }

  __device__ static void pass_on(Step& step, int k, int owner) {
    __shared__ int pivots[2];
    if (team() == owner) {
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        passed_on(k)[row(r)] = step.multipliers[r];
      }
      if (Team::rank() == 0) {
        pivots[k % 2] = step.pivot;
      }
    }
    __syncthreads();
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      step.multipliers[r] = passed_on(k)[row(r)];
    }
    step.pivot = pivots[k % 2];
  }

  // An element of 16 bytes would take four shuffles, and those would bound a block's LU.
  static constexpr bool stages_pivot_row = is_lu && Teams > 1 && sizeof(T) == 16;

  __device__ static T& staged(int c) {
    __shared__ T pivot_row[Order];
    return pivot_row[col(c)];
  }

  __device__ void stage_pivot_row(const Step& step, int first) const {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (row(r) == step.row()) {
#pragma unroll
        for (int c = first; c < cols; ++c) {
          staged(c) = at_[c][r];
        }
      }
    }
    __syncwarp();
  }

  [[nodiscard]] __device__ T in_pivot_row(const Step& step, int c, int k) const {
    if constexpr (stages_pivot_row) {
      return staged(c);
    } else {
      return is_lu ? Team::element(at_[c], step.row()) : conj(multiplier_of(col(c), step, k));
    }
  }

  __device__ void update(const Step& step, int first, int k) {
    if constexpr (stages_pivot_row) {
      stage_pivot_row(step, first);
    }
#pragma unroll
    for (int c = first; c < cols; ++c) {
      if (c > first || col(c) > k) {
        const T above = in_pivot_row(step, c, k);
#pragma unroll
        for (int r = is_lu ? 0 : c * Teams / Width; r < rows; ++r) {
          at_[c][r] = multiply_add(-step.multipliers[r], above, at_[c][r]);
        }
      }
    }
#pragma unroll
    for (int r = 0; r < rows && is_lu; ++r) {
      positions_[r] = positions_[r] == k ? step.position() : positions_[r];
      positions_[r] = row(r) == step.row() ? k : positions_[r];
    }
  }

  int n_;
  T at_[cols][rows];
  int positions_[rows];
};

}  // namespace lazuli::detail::device
