// The positions of a row that any of several sparse patterns has, or a band, on either device.
#pragma once
#include <lazuli/codegen/steps/shared/csr.cuh>
#include <lazuli/codegen/steps/shared/indexing.cuh>

namespace lazuli::detail::device {

struct RowSupport {
  const CsrPattern* patterns;
  int count;
  Band band;  // with -1 diagonals on each side if there is none

  // Calls visit(j) on those that the first pattern lacks, and returns how many the row has in all.
  template <class Visit>
  [[nodiscard]] LAZULI_SHARED Index visit_others(Index i, const Visit& visit) const {
    Index visited = patterns[0].starts[i + 1] - patterns[0].starts[i];
    const auto visit_if_new = [&](Index j, int earlier) {
      for (int k = 0; k < earlier; ++k) {
        if (patterns[k].find(i, j) >= 0) {
          return;
        }
      }
      visit(j);
      ++visited;
    };
    for (int k = 1; k < count; ++k) {
      for (int entry = patterns[k].starts[i]; entry < patterns[k].starts[i + 1]; ++entry) {
        visit_if_new(patterns[k].cols[entry], k);
      }
    }
    for (Index j = i > band.below ? i - band.below : 0; band.below >= 0 && band.holds(i, j); ++j) {
      visit_if_new(j, count);
    }
    return visited;
  }

  // The row must have one.
  [[nodiscard]] LAZULI_SHARED Index first_gap(Index i) const {
    for (Index j = 0;;) {
      const Index from = j;
      for (int k = 0; k < count; ++k) {
        j = patterns[k].gap_from(i, j);
      }
      j = band.holds(i, j) ? i + band.above + 1 : j;
      if (j == from) {
        return j;
      }
    }
  }
};

}  // namespace lazuli::detail::device
