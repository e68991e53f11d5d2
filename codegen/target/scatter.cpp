#include <lazuli/codegen/target/scatter.hpp>

namespace lazuli::detail {
namespace {

// A warp keeps bins for as many columns as fit so many bytes.
constexpr Index bytes_of_bins = 8 << 10;

}  // namespace

bool suits_bins(const Scatter& call) {
  return call.bins * size_of(call.terms.result_type()) <= bytes_of_bins;
}

// Long rows that lie along memory are faster with a lane for each column, if those bins fit.
WarpBins bins_of_a_warp(const Scatter& call) {
  const Index element = size_of(call.terms.result_type());
  const Index padded_bytes = 33 * (call.bins + 1) * element;
  if (call.terms.layout() == row_major && call.shape.rows >= 32 && call.shape.cols > 16 &&
      padded_bytes <= 44 << 10) {
    return {true, 32, padded_bytes};
  }
  const Index columns = std::min({power_of_two_up_to(bytes_of_bins / (call.bins * element)),
                                  power_of_two_from(call.shape.cols), 32 / element});
  return {false, columns, call.bins * columns * element};
}

// A range is long beside its bins, but short enough for a running sum of floats.
Index ranges_for_bins(const Scatter& call, const Machine& machine) {
  const auto [rows, cols, count] = call.shape;
  const WarpBins bins = bins_of_a_warp(call);
  const Index warps = std::min<Index>(machine.shared_bytes / (bins.bytes + 1024),
                                      bins.has_a_lane_for_each_column ? 12 : 24);
  const Index enough = warps * machine.multiprocessors / device::divide_up(cols, bins.columns);
  return std::max(std::min(enough, rows / (8 * call.bins + 128)), device::divide_up(rows, 1 << 15));
}

bool pays_to_transpose_terms(const Scatter& call) {
  return call.terms.layout() == col_major && call.shape.cols >= 4 && call.shape.size() >= 1 << 20;
}

bool suits_pulling(const Scatter& call) {
  const bool has_whole_rows = call.target.layout() == row_major;
  const bool transposes = has_whole_rows && call.terms.layout() == col_major;
  return 4 * call.shape.rows >= (has_whole_rows ? 3 : 1) * call.bins && !transposes;
}

}  // namespace lazuli::detail
