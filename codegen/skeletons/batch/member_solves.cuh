// The solves of members that are too large for one thread, and their LU factors. A team of lanes
// has each.
#pragma once
#include <lazuli/codegen/skeletons/batch/members.cuh>
#include <lazuli/codegen/skeletons/factors/elimination.cuh>
#include <lazuli/codegen/skeletons/factors/right_sides.cuh>
#include <lazuli/codegen/skeletons/factors/tame_system.cuh>

namespace lazuli::detail::device {

// It is rarely needed. Unrolled loops would take the whole kernel's registers, so their length is
// hidden from the compiler.
template <Factored How, int N, class T>
__device__ __noinline__ bool has_singular_factors(const T* factors) {
  T vectors[2 * N];
  int n = N;
  asm("" : "+r"(n));
  return SmallPivots<T>{How, n, factors, nullptr, vectors, vectors + N}.are_singular();
}

// `growth` is the lane's largest element of U over the pivot below it.
template <Factored How, int N, int Width, class T, class R>
__device__ bool is_singular(bool is_asked, R growth, const T* factors) {
  constexpr R limit = PivotLimits<R>::cancellation;
  const bool is_suspect =
      Lanes<Width>::any(!(growth <= (How == Factored::lu ? limit : sqrt(limit))));
  return Lanes<Width>::any(is_asked && is_suspect && Lanes<Width>::rank() == 0 &&
                           has_singular_factors<How, N>(factors));
}

template <int N, int Width, class A, class R>
__device__ bool scale_rows_of_member(bool exists, const A& a, R* scales) {
  const bool are_scaled = exists && find_row_scales(N, a, scales, Lanes<Width, Pace::own>{});
  __syncwarp();
  return are_scaled;
}

// A team without a member works on zeros, and writes nothing.
template <class T, Factored How, int N, int Width>
class MemberElimination : public Elimination<T, How, N, Width> {
 public:
  // The scales are LU's.
  template <class A>
  __device__ MemberElimination(bool exists, const A& a, const RealOf<T>* scales)
      : Elimination<T, How, N, Width>(N, scaled(exists, a, scales)) {
    const bool is_spoilt = Lanes<Width>::any(!this->is_all_finite());
    __syncwarp();
    outcome = is_spoilt ? Outcome::not_finite : Outcome::fine;
  }

  // It notes a pivot that cannot be solved with.
  __device__ void factorise_to_solve() {
    bool has_failed = false;
    this->factorise([&](int /*k*/, int /*position*/, T pivot) {
      has_failed |= How == Factored::lu ? is_zero(pivot) || !is_finite(pivot) : !(real(pivot) > 0);
    });
    if (has_failed && outcome == Outcome::fine) {
      outcome = How == Factored::lu ? Outcome::singular : Outcome::indefinite;
    }
  }

  Outcome outcome;

 private:
  template <class A>
  __device__ static auto scaled(bool exists, const A& a, const RealOf<T>* scales) {
    return [=](int i, int j) {
      if constexpr (How == Factored::lu) {
        return exists ? a(i, j) * scale_for(scales[i]) : T{};
      } else {
        return exists ? a(i, j) : T{};
      }
    };
  }
};

template <int Rows, int Cols, int Width, class X>
__device__ void spoil_member(const X& x) {
#pragma unroll 1
  for (int e = Lanes<Width>::rank(); e < Rows * Cols; e += Width) {
    x(e % Rows, e / Rows) = not_a_number<decltype(x(0, 0) + x(0, 0))>();
  }
}

// X = L. It may be where A is.
template <int N, class Block, class X, class A>
__device__ void cholesky_by_teams(const Block& members, const X& x, const A& a, Index code,
                                  const Failures& failures) {
  using T = typename X::Element;
  constexpr int width = Block::template team_width<T, N, N>();
  members.template by_teams<width, X::pitch>([&](int member, bool exists) {
    MemberElimination<T, Factored::cholesky, N, width> matrix(exists, a.reader(member), nullptr);
    matrix.factorise_to_solve();
    if (exists && matrix.outcome == Outcome::fine) {
      matrix.store(x.of(member));
    } else if (exists) {
      spoil_member<N, N, width>(x.of(member));
      failures.report(members.index_of(member), code, matrix.outcome);
    }
  });
}

// Leaves the factors in memory, and in X the right side as they need it.
template <BatchMethod Method, int N, int Cols, int Width, class X, class A, class B, class F,
          class R>
__device__ Outcome prepare_member(bool exists, const X& x, const A& a, const B& b, const F& factors,
                                  R* scales) {
  using T = decltype(a(0, 0));
  if constexpr (Method == BatchMethod::lu) {
    scale_rows_of_member<N, Width>(exists, a, scales);
  }
  MemberElimination<T, factored_by(Method), N, Width> matrix(exists, a, scales);
  if constexpr (Method == BatchMethod::lu) {
    matrix.factorise_to_solve();
  }
  if (exists) {
    matrix.store(factors);
    matrix.for_each_row([&](int row, int position) {
      const R scale = Method == BatchMethod::lu ? scale_for(scales[row]) : 1;
#pragma unroll 8
      for (int j = 0; j < Cols; ++j) {
        x(position, j) = T{b(row, j)} * scale;
      }
    });
  }
  __syncwarp();
  return matrix.outcome;
}

// The factors lie column by column, and may be where A is.
template <BatchMethod Method, int N, int Cols, class Block, class X, class A, class B, class F,
          class S>
__device__ void solve_by_teams(const Block& members, const X& x, const A& a, const B& b,
                               const F& factors, const S& scales, Index code,
                               const Failures& failures) {
  using T = typename X::Element;
  constexpr Factored how = factored_by(Method);
  constexpr int width = Block::template team_width<T, N, N>();
  constexpr int sides = is_same<B, SmallIdentity> ? 0 : Cols;
  constexpr int most_cols = divide_up(256, sizeof(T) * divide_up(N, width));
  constexpr int cols = divide_up(Cols, divide_up(Cols, most_cols));
  members.template by_teams<width, X::pitch>([&](int member, bool exists) {
    const auto solution = x.of(member);
    if constexpr (Method == BatchMethod::lu && sides * divide_up(N, width) * sizeof(T) <= 64) {
      TameSystem<T, N, width, sides> system(a.reader(member), b.reader(member));
      exists = !system.solve(solution, exists) && exists;
      if (!Warp::any(exists)) {
        return;
      }
    }
    Outcome outcome =
        prepare_member<Method, N, Cols, width>(exists, solution, a.reader(member), b.reader(member),
                                               factors.of(member), &scales(member, 0, 0));
    RealOf<T> growth = 0;
#pragma unroll 1
    for (int first = 0; first < Cols; first += cols) {
      RightSides<T, N, width, cols> some(N, first, exists ? Cols : 0, solution);
      growth = some.template solve<how>(factors.of(member));
      some.for_each([&](T element, int i, int j) { solution(i, j) = element; });
    }
    if (is_singular<how, N, width>(exists && outcome == Outcome::fine, growth,
                                   &factors(member, 0, 0))) {
      outcome = Outcome::singular;
    }
    __syncwarp();
    if (exists && outcome != Outcome::fine) {
      spoil_member<N, Cols, width>(solution);
      // The factor of a member that has failed before is NaN, and so is its solution.
      if (Method == BatchMethod::lu || outcome == Outcome::singular) {
        failures.report(members.index_of(member), code, outcome);
      }
    }
  });
}

// The factors may be where A is.
template <int N, class Block, class A, class F, class Rows, class Pivots, class S>
__device__ void lu_by_teams(const Block& members, const A& a, const F& factors, const Rows& rows,
                            const Pivots& pivots, const S& scales, Index code,
                            const Failures& failures) {
  using T = typename F::Element;
  constexpr int width = Block::template team_width<T, N, N>();
  members.template by_teams<width, F::pitch>([&](int member, bool exists) {
    const bool are_scaled =
        scale_rows_of_member<N, width>(exists, a.reader(member), &scales(member, 0, 0));
    MemberElimination<T, Factored::lu, N, width> matrix(exists, a.reader(member),
                                                        &scales(member, 0, 0));
    unsigned exchanges = 0;
    matrix.factorise(
        [&](int k, int position, T /*pivot*/) { exchanges |= position != k ? 1U << k : 0; });
    if (exists) {
      matrix.store(factors.of(member));
      matrix.for_each_row([&](int row, int position) { rows(member, position, 0) = row; });
    }
    __syncwarp();
    const auto scale_at = [&](int i) {
      return scales(member, static_cast<int>(rows(member, i, 0)), 0);
    };
    for (int i = Lanes<width>::rank(); i < N && exists; i += width) {
#pragma unroll 1
      for (int j = 0; j < N && (are_scaled || matrix.outcome != Outcome::fine); ++j) {
        T& element = factors(member, i, j);
        element = matrix.outcome == Outcome::fine
                      ? unscaled_factor(element, i > j, scale_at(i), scale_at(j))
                      : not_a_number<T>();
      }
      pivots(member, i, 0) =
          (exchanges >> i & 1) != 0 ? -factors(member, i, i) : factors(member, i, i);
      failures.report(members.index_of(member), code, matrix.outcome);
    }
  });
}

}  // namespace lazuli::detail::device
