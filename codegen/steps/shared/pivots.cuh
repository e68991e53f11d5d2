// Finds whether a factorised matrix is singular to working precision, on either device.
//
// Pivot k of A = L*U equals y'*A*x, where y' is row k of inv(L), and x is column k of inv(U) times
// the pivot. Each term L(i, m)*U(m, j) was rounded, and its error reaches the pivot times
// y(i)*x(j). A pivot that is not well above the sum of those errors cannot be told from zero.
// Scaling a row or a column changes both alike.
//
// That sum takes two substitutions, so it is found only if some pivot is suspect: far smaller than
// the terms that were subtracted to make it.
#pragma once

#include <lazuli/codegen/steps/shared/unit_triangle.cuh>

#ifdef LAZULI_KERNEL
#define LAZULI_UNROLL _Pragma("unroll")
#define LAZULI_NO_UNROLL _Pragma("unroll 1")
#else
#define LAZULI_UNROLL
#define LAZULI_NO_UNROLL
#endif

namespace lazuli::detail::device {

// docs/numerics.md gives the rates that these choices were measured to have.
template <class R>
struct PivotLimits {
  static constexpr bool is_float = is_same<R, float>;
  static constexpr R roundoff = static_cast<R>(is_float ? 0x1p-24 : 0x1p-53);
  // A pivot is suspect if its terms are so many times larger.
  static constexpr R cancellation = static_cast<R>(is_float ? 0x1p10 : 0x1p26);
  // It counts as zero below so many times its error. Float has fewer digits to spare.
  static constexpr R margin = is_float ? 8 : 32;
  // Elimination in a large mesh subtracts many terms from a pivot that are too small to change it.
  // So all its pivots are too large, by up to so many roundoffs.
  static constexpr R most_bias = 16;
};

enum class Factored : unsigned char { cholesky, lu, qr };

template <class R>
using Largest = PositionOfExtreme<R, End::highest>;

// The threads that do one job together. These are the members that a team has.
struct Alone {
  LAZULI_SHARED static Index rank() { return 0; }
  LAZULI_SHARED static Index size() { return 1; }
  LAZULI_SHARED static void wait() {}
  LAZULI_SHARED static bool any(bool own) { return own; }
  template <class R, class Term>
  LAZULI_SHARED static R sum(Index count, const Term& term) {
#ifdef LAZULI_KERNEL
    constexpr Index lanes = 1;
#else
    constexpr Index lanes = 16;  // independent sums, which vectorise
#endif
    R sums[lanes] = {};  // NOLINT(modernize-avoid-c-arrays): kernels include no library
    R total = 0;
    Index k = 0;
    LAZULI_UNROLL
    for (; k + lanes <= count; k += lanes) {
      for (Index lane = 0; lane < lanes; ++lane) {
        sums[lane] += term(k + lane);
      }
    }
    for (Index lane = 0; lane < lanes; ++lane) {
      total += sums[lane] + (k + lane < count ? term(k + lane) : 0);
    }
    return total;
  }

  template <class R, class Term>
  LAZULI_SHARED static Largest<R> first_largest(Index count, const Term& term) {
    Largest<R> largest = Largest<R>::none();
    for (Index k = 0; k < count; ++k) {
      largest = Largest<R>::merge(largest, {term(k), k});
    }
    return largest;
  }
};

// A pivot can inherit its error from a weaker one. So the weakest are tried besides the last, and a
// smaller matrix has time for more of them.
LAZULI_SHARED constexpr Index most_trials(Index n) {
  const Index weakest = (1000 + n - 1) / n;
  return weakest < n ? weakest + 1 : n;
}

// What the blocks of pivot_trials.cuh tell each other. Each trial's rows follow it in memory.
struct alignas(16) TrialList {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): kernels include no library
  Index pivots[most_trials(32)];  // no order has more
  int count;
  int slabs_taken;
};

enum class TrialStage : unsigned char { screen, trials, both };

// The room that the test has for each pivot, in real numbers. It leaves the last alone.
inline constexpr Index pivot_scratch_reals = 14;

// The factors lie as LAPACK leaves them.
template <class T>
struct PivotTest {
  using R = decltype(real(T{}));
  using Limits = PivotLimits<R>;
  using Row = SolvedRow<T>;

  Factored how;
  const T* factors;
  Index ld;
  Index rows;
  Index n;            // the number of pivots
  const T* diagonal;  // of the matrix, before Cholesky's method; or null, which is slower
  Index depth;        // the length of the sums that made the elements, or that QR takes
  R* scratch;

  // This comes first, for each pivot.
  template <class Team>
  LAZULI_SHARED void screen(Index k, Team team) const {
    screen(k, team, [&](R pivot) { return squared_cancellation(k, pivot, team); });
  }

  // The same, where the caller sums the squares of the pivot's terms over it.
  template <class Team, class Cancellation>
  LAZULI_SHARED void screen(Index k, Team team, const Cancellation& cancellation) const {
    const R pivot = rough_size(at(k, k));
    const R infinity = Extreme<R, End::lowest>::none().value;
    R ratio = pivot == 0 ? infinity : infinity * 0;
    if (pivot != 0 && is_finite(at(k, k))) {
      ratio = fmin(cancellation(pivot), 1 / square(square(Limits::roundoff)));
    }
    if (team.rank() == 0) {
      cancellations()[k] = ratio;
    }
  }

  // A column that depends on those before it, counting from 1, or else 0. It is negative if that
  // column's pivot has overflowed.
  template <class Team>
  [[nodiscard]] LAZULI_SHARED Index dependent_column(Team team) const {
    Row* const solved = reinterpret_cast<Row*>(scratch);
    return dependent_column(team, [&](Index k) {
      team.wait();
      LAZULI_NO_UNROLL
      for (int side = 0; side < sides(); ++side) {
        triangle(side).substitute(k, solved + side * n, team);
      }
      return is_noise(k, solved, team);
    });
  }

  // The same, where the caller tries each pivot that the screen leaves in doubt.
  template <class Team, class Fails>
  [[nodiscard]] LAZULI_SHARED Index dependent_column(Team team, const Fails& fails) const {
    const R* ratio = cancellations();
    bool has_suspect = false;
    for (Index k = team.rank(); k < n; k += team.size()) {
      has_suspect = has_suspect || is_suspect(ratio[k]);
    }
    if (!team.any(has_suspect)) {
      return 0;
    }
    const auto is_lost = [&](Index k) { return isfinite(ratio[k]) ? R{0} : R{1}; };
    if (const auto [found, k] = team.template first_largest<R>(n, is_lost); found > 0) {
      return is_nan(ratio[k]) ? -(k + 1) : k + 1;
    }
    Index weakest = -1;
    for (Index trials_left = most_trials(n);; --trials_left) {
      weakest = trials_left > 1 ? next_weakest(weakest, team) : -1;
      // A small pivot magnifies the errors of later ones, which may then look sound.
      const Index k = weakest < 0 ? n - 1 : weakest;
      if (weakest != n - 1 && fails(k)) {
        return k + 1;
      }
      if (weakest < 0) {
        return 0;
      }
    }
  }

  // LU takes a substitution in each of its factors. The other methods have only one.
  [[nodiscard]] LAZULI_SHARED int sides() const { return how == Factored::lu ? 2 : 1; }

  [[nodiscard]] LAZULI_SHARED UnitTriangle<T> triangle(int side) const {
    const bool is_lower = how == Factored::cholesky || side == 1;
    return {factors, is_lower ? ld : 1, is_lower ? 1 : ld, side == 1};
  }

  // Whether pivot k cannot be told from zero. `solved` has n rows for each side, and room for two.
  template <class Team>
  [[nodiscard]] LAZULI_SHARED bool is_noise(Index k, Row* solved, Team team) const {
    return how == Factored::qr ? reflections_reach(k, solved, team)
                               : errors_reach(k, solved, solved + (sides() - 1) * n, team);
  }

 private:
  LAZULI_SHARED static R square(R a) { return a * a; }

  // The substitutions cost a small matrix little, so it is looked at more readily. In a large one,
  // the bias of all the pivots may add up in the last.
  [[nodiscard]] LAZULI_SHARED bool is_suspect(R ratio) const {
    const R by_bias = 1 / (Limits::most_bias * Limits::roundoff * static_cast<R>(n));
    const R limit = n <= 256 ? Limits::cancellation / 16 : fmin(Limits::cancellation, by_bias);
    return !(ratio < square(fmax(limit, R{16})));
  }

  // Of the pivots with any cancellation to speak of. It starts from -1, and ends there.
  template <class Team>
  [[nodiscard]] LAZULI_SHARED Index next_weakest(Index last, Team team) const {
    const R* ratio = cancellations();
    const auto [weakness, next] = team.template first_largest<R>(n, [&](Index k) {
      const bool comes_later =
          last < 0 || ratio[k] < ratio[last] || (ratio[k] == ratio[last] && k > last);
      return comes_later ? ratio[k] : R{0};
    });
    return weakness > square(8) ? next : -1;
  }

  [[nodiscard]] LAZULI_SHARED T at(Index i, Index j) const { return factors[i + j * ld]; }

  // The squared cancellation of each pivot: infinite if it is zero, and NaN if it is not finite.
  [[nodiscard]] LAZULI_SHARED R* cancellations() const {
    return reinterpret_cast<R*>(reinterpret_cast<Row*>(scratch) + 2 * n);
  }

  template <class Team, class Term>
  LAZULI_SHARED static R sum_of_squares(Team team, Index count, const Term& term) {
    return team.template sum<R>(count, [&](Index j) { return square(term(j)); });
  }

  template <class Team>
  [[nodiscard]] LAZULI_SHARED R squared_cancellation(Index k, R pivot, Team team) const {
    if (how == Factored::cholesky) {
      return square(diagonal != nullptr ? real(diagonal[k]) / pivot / pivot
                                        : sum_of_squares(team, k, [&](Index j) {
                                            return rough_size(at(k, j)) / pivot;
                                          }));
    }
    // No element of L passes 1, so nearly always U's column settles it, and L's row stays unread.
    const R reciprocal = 1 / pivot;
    const R bound =
        sum_of_squares(team, k, [&](Index j) { return rough_size(at(j, k)) * reciprocal; });
    if (how == Factored::qr || !is_suspect(bound)) {
      return bound;
    }
    // A term may itself be all that a cancellation has left, so U's column still counts for some.
    return fmax(bound / square(16), sum_of_squares(team, k, [&](Index j) {
                  return rough_size(at(k, j) * at(j, k)) / pivot;
                }));
  }

  // In roundoffs. Sums of equal terms err in step, until the BLAS begins a new partial sum. A float
  // product cannot be allowed all that it may need, or sound matrices would be refused.
  [[nodiscard]] LAZULI_SHARED R error_of_sums() const {
    const auto terms = static_cast<R>(depth);
    const R in_step = how == Factored::qr ? fmin(terms / 16, R{160})
                                          : fmin(terms / 8, Limits::is_float ? R{256} : terms);
    return fmax(sqrt(terms) / 2, in_step);
  }

  // Whether the errors of pivot k come near it, given the sizes of the terms on each side.
  template <class Team>
  LAZULI_SHARED bool errors_reach(Index k, const Row* a, const Row* b, Team team) const {
    const R squares = sum_of_squares(team, k + 1, [&](Index m) {
      return a[m].squares.result() * b[m].squares.result() * Limits::roundoff;
    });
    const R in_step = team.template sum<R>(
        k + 1, [&](Index m) { return a[m].largest * b[m].largest * Limits::roundoff; });
    // Errors mostly add like random ones. Among equal elements they add in step.
    const R margin = Limits::margin + error_of_sums();
    return sqrt(squares) * margin >= 1 || in_step * Limits::margin * R{0.375} >= 1 ||
           (n > 1024 && bias_reaches(k, a, b, team));
  }

  // The signs are kept, so this sum is large only where a bias would add up.
  template <class Team>
  LAZULI_SHARED bool bias_reaches(Index k, const Row* a, const Row* b, Team team) const {
    const R share = team.template sum<R>(k + 1, [&](Index m) {
      return real(a[m].rest * Limits::roundoff * (a == b ? conj(b[m].rest) : b[m].rest));
    });
    return fabs(share) * fmin(static_cast<R>(n) / 512, Limits::most_bias) >= 1;
  }

  template <class VectorOf, class Team>
  [[nodiscard]] LAZULI_SHARED bool reach_with(const VectorOf& vector_of, Index k, Row* solved,
                                              Team team) const {
    for (Index m = team.rank(); m <= k; m += team.size()) {
      solved[n + m] = {T{}, vector_of(m), 0};
    }
    team.wait();
    const bool reaches = errors_reach(k, solved, solved + n, team);
    team.wait();
    return reaches;
  }

  // A reflection spreads the error of an element of R over the rows that its vector reaches. That
  // is nearly all of it, unless the rows are scaled very unevenly; only then are the vectors read.
  template <class Team>
  [[nodiscard]] LAZULI_SHARED bool reflections_reach(Index k, Row* solved, Team team) const {
    const auto every_row = [](Index /*m*/) { return Norm<R>::of(R{1}); };
    const auto own_rows = [&](Index m) {
      Norm<R> vector = Norm<R>::none();
      for (Index i = m + 1; i < rows && vector.medium < 1; ++i) {
        vector = Norm<R>::merge(vector, Norm<R>::of(at(i, m)));
      }
      return vector;
    };
    return reach_with(every_row, k, solved, team) && reach_with(own_rows, k, solved, team);
  }
};

}  // namespace lazuli::detail::device
