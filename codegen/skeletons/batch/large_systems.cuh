// What comes before the vendor's batched routines and after them. A block has one member.
#pragma once

#include <lazuli/codegen/skeletons/batch/stacks.cuh>
#include <lazuli/codegen/skeletons/checks/pivot_teams.cuh>

namespace lazuli::detail::device {

enum class Phase : unsigned char { before, after };

template <class T>
struct LargeSystems {
  using R = decltype(real(T{}));

  Index n;
  Index columns;
  Stack<T*> a;
  Stack<T*> b;  // null for the identity
  Stack<T*> factors;
  Stack<T*> x;
  T** pointers;  // to the factors, then to X
  int* infos;    // the vendor's, then whether a member is not finite
  R* scratch;    // for the test of each member's pivots, and then its columns' scales

  template <BatchMethod Method>
  __device__ void prepare() const {
    const Index k = blockIdx.x;
    bool all_finite = true;
    for_each(n, [&](Index i, Index j) {
      const T element = Method == BatchMethod::lu || i >= j ? a(k, i, j) : T{};
      // The vendor's factorisations promise nothing for NaN.
      const bool is_kept = Method == BatchMethod::substitute || is_finite(element);
      factors(k, i, j) = is_kept ? element : T{};
      all_finite = all_finite && is_kept;
    });
    if constexpr (Method != BatchMethod::cholesky) {
      for_each(columns, [&](Index i, Index j) {
        x(k, i, j) = b.first != nullptr ? b(k, i, j) : Convert<T>::from(i == j);
      });
    }
    const bool any_not_finite = BlockTeam::any(!all_finite);
    if constexpr (Method == BatchMethod::lu) {
      scale_rows();
    }
    if constexpr (is_scaled<Method>) {
      equilibrate();
    }
    if (thread() == 0) {
      pointers[k] = &factors(k, 0, 0);
      pointers[gridDim.x + k] = &x(k, 0, 0);
      infos[gridDim.x + k] = any_not_finite ? 1 : 0;
    }
  }

  template <BatchMethod Method>
  __device__ void judge(Index code, const Failures& failures) const {
    const Index k = blockIdx.x;
    const Outcome outcome = infos[gridDim.x + k] != 0 ? Outcome::not_finite : outcome_of<Method>();
    if (outcome != Outcome::fine) {
      for_each(columns, [&](Index i, Index j) { x(k, i, j) = not_a_number<T>(); });
    } else if constexpr (Method == BatchMethod::cholesky) {
      for_each(columns, [&](Index i, Index j) {
        if (i < j) {
          x(k, i, j) = T{};
        }
      });
    } else if constexpr (is_scaled<Method>) {
      for_each(columns, [&](Index i, Index j) { x(k, i, j) = x(k, i, j) / column_scales()[i]; });
    }
    if (thread() == 0) {
      failures.report(k, code, outcome);
    }
    failures.finish();
  }

 private:
  // cuBLAS's complex LU squares its elements, so it takes small pivots for zeros.
  template <BatchMethod Method>
  static constexpr bool is_scaled = Method == BatchMethod::lu && !is_same<T, R>;

  [[nodiscard]] __device__ R* own_scratch() const {
    return scratch + blockIdx.x * n * pivot_scratch_reals;
  }
  [[nodiscard]] __device__ R* column_scales() const {
    return own_scratch() + n * (pivot_scratch_reals - 1);
  }

  __device__ void scale_rows() const {
    const Index k = blockIdx.x;
    R* const scales = own_scratch();
    for (Index i = thread(); i < n; i += blockDim.x) {
      scales[i] = size_of_line(n, [&](Index j) { return factors(k, i, j); });
    }
    __syncthreads();
    const auto column_size = [&](Index j) {
      return size_of_line(n, [&](Index i) { return factors(k, i, j); });
    };
    if (choose_row_scales(n, scales, column_size, BlockTeam{})) {
      for_each(n, [&](Index i, Index j) { factors(k, i, j) = factors(k, i, j) / scales[i]; });
      for_each(columns, [&](Index i, Index j) { x(k, i, j) = x(k, i, j) / scales[i]; });
      __syncthreads();
    }
  }

  // Divides a line by a power of two near its largest element, and returns that.
  template <class Line>
  __device__ R bring_near_one(const Line& line) const {
    const R scale = binade(size_of_line(n, line));
    for (Index e = 0; e < n; ++e) {
      line(e) = line(e) * (1 / scale);
    }
    return scale;
  }

  __device__ void equilibrate() const {
    const Index k = blockIdx.x;
    for (Index j = thread(); j < n; j += blockDim.x) {
      column_scales()[j] = bring_near_one([&](Index i) -> T& { return factors(k, i, j); });
    }
    __syncthreads();
    for (Index i = thread(); i < n; i += blockDim.x) {
      const R scale = bring_near_one([&](Index j) -> T& { return factors(k, i, j); });
      for (Index j = 0; j < columns; ++j) {
        x(k, i, j) = x(k, i, j) * (1 / scale);
      }
    }
  }

  template <BatchMethod Method>
  [[nodiscard]] __device__ Outcome outcome_of() const {
    const Index k = blockIdx.x;
    if constexpr (Method == BatchMethod::cholesky) {
      return infos[k] != 0 ? Outcome::indefinite : Outcome::fine;
    } else {
      const PivotTest<T> test{factored_by(Method), &factors(k, 0, 0), n, n, n, nullptr, 0,
                              own_scratch()};
      for (Index pivot = thread(); pivot < n; pivot += blockDim.x) {
        test.screen(pivot, Alone{});
      }
      __syncthreads();
      // The factor of a member that has failed before is NaN, and so is its solution.
      const Index column = test.dependent_column(BlockTeam{});
      return column > 0 || (column < 0 && Method == BatchMethod::lu) ? Outcome::singular
                                                                     : Outcome::fine;
    }
  }

  template <class Visit>
  __device__ void for_each(Index cols, const Visit& visit) const {
    // A member has fewer than 2^31 elements, and dividing 64 bits is slow.
    const auto rows = static_cast<unsigned>(n);
    const auto size = static_cast<unsigned>(n * cols);
#pragma unroll 4
    for (unsigned e = threadIdx.x; e < size; e += blockDim.x) {
      visit(e % rows, e / rows);
    }
  }
};

}  // namespace lazuli::detail::device
