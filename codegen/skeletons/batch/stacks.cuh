// Batches of matrices as a kernel receives them, and how it reports a member that fails.
#pragma once
#include <lazuli/codegen/skeletons/common/cooperation.cuh>
#include <lazuli/codegen/steps/shared/check.cuh>
#include <lazuli/codegen/steps/shared/indexing.cuh>
#include <lazuli/codegen/steps/shared/small_solves.cuh>

namespace lazuli::detail::device {

// `Start` is a pointer, or an Index for a counter.
template <class Start>
struct Stack {
  Start first;
  Index row_stride;
  Index col_stride;
  Index member_stride;

  __device__ decltype(auto) operator()(Index k, Index i, Index j) const {
    const Start at = first + (k * member_stride + i * row_stride + j * col_stride);
    if constexpr (is_same<Start, Index>) {
      return Index{at};
    } else {
      return *at;
    }
  }

  [[nodiscard]] __device__ auto of(Index k) const {
    return [member = Stack{first + k * member_stride, row_stride, col_stride, 0}](
               int i, int j) -> auto& { return member(0, i, j); };
  }
};

// The first two are zero between launches.
struct Failures {
  unsigned long long* first;  // the complement of its word
  unsigned* arrivals;
  Index* log;

  // `code` is that of the outcome before Outcome::not_finite.
  __device__ void report(Index member, Index code, Outcome outcome) const {
    if (outcome != Outcome::fine) {
      const Index word = (member + 1) * failure_codes + code + static_cast<Index>(outcome);
      atomicMax(first, ~static_cast<unsigned long long>(word));
      __threadfence();
    }
  }

  // Every block calls it once, after a barrier that follows its reports. Those have their own
  // fences. One here would keep the block waiting for all that it has stored.
  __device__ void finish() const {
    if (thread() == 0 && atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1) {
      __threadfence();
      const unsigned long long found = atomicExch(first, 0);
      if (found != 0 && *log == 0) {
        *log = static_cast<Index>(~found);
      }
    }
  }
};

// Between any strides, one element for each thread.
template <class From, class T>
__device__ void copy_members(Index rows, Index cols, Index count, const Stack<From>& from,
                             const Stack<T*>& to) {
  const Index e = Index{blockIdx.x} * blockDim.x + thread();
  const Index k = e / (rows * cols);
  const Index j = (e - k * rows * cols) / rows;
  const Index i = e - (k * cols + j) * rows;
  if (k < count) {
    to(k, i, j) = from(k, i, j);
  }
}

}  // namespace lazuli::detail::device
