// Batches of matrices as a kernel receives them, and how it reports a member that fails.
#pragma once
#include "check.cuh"
#include "cooperation.cuh"
#include "indexing.cuh"
#include "small_solves.cuh"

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

  // Every block calls it once, after a barrier that follows its reports.
  __device__ void finish() const {
    if (thread() == 0 && arrives_last(arrivals, static_cast<int>(gridDim.x))) {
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

// What comes before the vendor's batched routines and after them. A block has one member.
enum class Phase : unsigned char { before, after };

template <class T>
struct LargeSystems {
  Index n;
  Index columns;
  Stack<T*> a;
  Stack<T*> b;  // null for the identity
  Stack<T*> factors;
  Stack<T*> x;
  T** pointers;  // to the factors, then to X
  int* infos;    // the vendor's, then whether a member is not finite

  template <MemberMethod Method>
  __device__ void prepare() const {
    const Index k = blockIdx.x;
    bool all_finite = true;
    for_each(n, [&](Index i, Index j) {
      const T element = Method == MemberMethod::lu || i >= j ? a(k, i, j) : T{};
      // The vendor's factorisations promise nothing for NaN.
      const bool is_kept = Method == MemberMethod::substitute || is_finite(element);
      factors(k, i, j) = is_kept ? element : T{};
      all_finite = all_finite && is_kept;
    });
    if constexpr (Method != MemberMethod::cholesky) {
      for_each(columns, [&](Index i, Index j) {
        x(k, i, j) = b.first != nullptr ? b(k, i, j) : Convert<T>::from(i == j);
      });
    }
    const int any_not_finite = __syncthreads_or(all_finite ? 0 : 1);
    if (thread() == 0) {
      pointers[k] = &factors(k, 0, 0);
      pointers[gridDim.x + k] = &x(k, 0, 0);
      infos[gridDim.x + k] = any_not_finite;
    }
  }

  template <MemberMethod Method>
  __device__ void judge(Index code, const Failures& failures) const {
    const Index k = blockIdx.x;
    constexpr Outcome if_info =
        Method == MemberMethod::lu ? Outcome::singular : Outcome::indefinite;
    Outcome outcome = infos[k] != 0 ? if_info : Outcome::fine;
    outcome = infos[gridDim.x + k] != 0 ? Outcome::not_finite : outcome;
    if (outcome != Outcome::fine || Method == MemberMethod::cholesky) {
      for_each(columns, [&](Index i, Index j) {
        if (outcome != Outcome::fine || i < j) {
          x(k, i, j) = outcome != Outcome::fine ? not_a_number<T>() : T{};
        }
      });
    }
    if (thread() == 0) {
      failures.report(k, code, outcome);
    }
    failures.finish();
  }

 private:
  template <class Visit>
  __device__ void for_each(Index cols, const Visit& visit) const {
    for (Index e = thread(); e < n * cols; e += blockDim.x) {
      visit(e % n, e / n);
    }
  }
};

}  // namespace lazuli::detail::device
