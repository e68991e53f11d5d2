// The measured thresholds among the ways of a scatter, and the sizes of its kernels.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// Whether sums by label are kept in shared memory. Else the labels are sorted.
bool suits_bins(const Scatter& call);

// The bins that one warp keeps.
struct WarpBins {
  bool has_a_lane_for_each_column;
  Index columns;
  Index bytes;
};
WarpBins bins_of_a_warp(const Scatter& call);

// How many ranges of rows get bins of their own.
Index ranges_for_bins(const Scatter& call, const Machine& machine);

// Sorted rows are visited out of order, so each of them should lie along memory.
bool pays_to_transpose_terms(const Scatter& call);

// Where most of the target is written, reading rows out of order is faster than writing them so.
bool suits_pulling(const Scatter& call);

}  // namespace lazuli::detail
