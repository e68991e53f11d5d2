// The QR of a member that is too large for a few lanes. A block has one member.
#pragma once
#include <lazuli/codegen/skeletons/batch/stacks.cuh>
#include <lazuli/codegen/skeletons/factors/householder.cuh>

namespace lazuli::detail::device {

// Q is worked on in shared memory, if that has room for it.
template <int Warps, bool IsStaged, class T>
__device__ void qr_of_member(int m, int n, const Stack<T*>& a, const Stack<T*>& q,
                             const Stack<T*>& r, Index code, const Failures& failures) {
  const auto left = [&](int i, int j) -> T& {
    return IsStaged ? shared_memory<T>()[i + j * m] : q(blockIdx.x, i, j);
  };
  const auto right = r.of(blockIdx.x);
  const Householder<T, warp_size, Warps, decltype(left), decltype(right)> method(m, n, left, right);
  if (!method.factorise(a.of(blockIdx.x)) && thread() == 0) {
    failures.report(blockIdx.x, code, Outcome::not_finite);
  }
  for (int e = thread(); IsStaged && e < m * min(m, n); e += Warps * warp_size) {
    q(blockIdx.x, e % m, e / m) = left(e % m, e / m);
  }
  failures.finish();
}

}  // namespace lazuli::detail::device
