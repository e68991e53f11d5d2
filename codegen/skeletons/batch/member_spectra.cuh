// The orthogonal decompositions of the members that a block holds. The first factor of each may be
// where A is.
#pragma once
#include <lazuli/codegen/skeletons/batch/members.cuh>
#include <lazuli/codegen/skeletons/factors/householder.cuh>
#include <lazuli/codegen/skeletons/factors/one_sided_jacobi.cuh>
#include <lazuli/codegen/skeletons/factors/two_sided_jacobi.cuh>

namespace lazuli::detail::device {

template <int M, int N, class Block, class A, class Q, class R>
__device__ void qr_by_teams(const Block& members, const A& a, const Q& q, const R& r, Index code,
                            const Failures& failures) {
  using T = typename Q::Element;
  constexpr int width = Block::template team_width<T, M, 1>();
  members.template by_teams<width, Q::pitch>([&](int member, bool exists) {
    const auto left = q.of(member);
    const auto right = r.of(member);
    const Householder<T, width, 1, decltype(left), decltype(right)> method(M, N, left, right);
    if (exists && !method.factorise(a.reader(member))) {
      failures.report(members.index_of(member), code, Outcome::not_finite);
    }
  });
}

template <int N, class Block, class A, class Vectors, class Values>
__device__ void eigh_by_threads(const Block& members, const A& a, const Vectors& vectors,
                                const Values& values, Index code, const Failures& failures) {
  members.template by_teams<1, Vectors::pitch>([&](int member, bool exists) {
    if (exists) {
      const Outcome outcome = TwoSidedJacobi<typename Vectors::Element, N>().eigh(
          a.reader(member), [&](int k) -> auto& { return values(member, k, 0); },
          vectors.of(member));
      failures.report(members.index_of(member), code, outcome);
    }
  });
}

template <class X, class T, int Size>
__device__ void store_column(const X& x, int member, int j, const T (&column)[Size]) {
#pragma unroll
  for (int i = 0; i < Size; ++i) {
    x(member, i, j) = column[i];
  }
}

template <int Rows, class X>
__device__ void spoil_column(const X& x, int member, int j) {
#pragma unroll 1
  for (int i = 0; i < Rows; ++i) {
    x(member, i, j) = not_a_number<typename X::Element>();
  }
}

template <int N, class Block, class A, class Vectors, class Values>
__device__ void eigh_by_teams(const Block& members, const A& a, const Vectors& vectors,
                              const Values& values, Index code, const Failures& failures) {
  using T = typename Vectors::Element;
  members.template by_teams<N, Vectors::pitch>([&](int member, bool exists) {
    OneSidedJacobi<T, N, N> method;
    const Outcome outcome =
        method.eigh([&](int i, int j) { return exists ? a.read(member, i, j) : T{}; },
                    [&](int rank, RealOf<T> value, const T(&vector)[N]) {
                      if (exists) {
                        values(member, rank, 0) = value;
                        store_column(vectors, member, rank, vector);
                      }
                    });
    __syncwarp();
    if (exists && outcome != Outcome::fine) {
      values(member, method.col(), 0) = not_a_number<RealOf<T>>();
      spoil_column<N>(vectors, member, method.col());
      failures.report(members.index_of(member), code, outcome);
    }
  });
}

// M is at least N.
template <int M, int N, class Block, class A, class U, class Values, class V>
__device__ void svd_by_teams(const Block& members, const A& a, const U& u, const Values& values,
                             const V& v, Index code, const Failures& failures) {
  using T = typename U::Element;
  members.template by_teams<N, U::pitch>([&](int member, bool exists) {
    OneSidedJacobi<T, M, N> method;
    const Outcome outcome =
        method.svd([&](int i, int j) { return exists ? a.read(member, i, j) : T{}; },
                   [&](int rank, RealOf<T> value, const T(&left)[M], const T(&right)[N]) {
                     if (exists) {
                       values(member, rank, 0) = value;
                       store_column(u, member, rank, left);
                       store_column(v, member, rank, right);
                     }
                   });
    __syncwarp();
    if (exists && outcome != Outcome::fine) {
      values(member, method.col(), 0) = not_a_number<RealOf<T>>();
      spoil_column<M>(u, member, method.col());
      spoil_column<N>(v, member, method.col());
      failures.report(members.index_of(member), code, outcome);
    }
    method.complete_basis(exists && outcome == Outcome::fine, u.of(member));
  });
}

}  // namespace lazuli::detail::device
