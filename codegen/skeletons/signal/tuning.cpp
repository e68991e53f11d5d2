// The constants here were measured on an H100.
#include <lazuli/codegen/skeletons/signal/tuning.hpp>

#include <algorithm>
#include <cmath>

namespace lazuli::detail {
namespace {

// The layout of most of the memory that the call moves.
Layout layout_of(const FusedFft& call) {
  Index by_rows = 0;
  for (const FusedFft::Phase& phase : call.phases) {
    for (const std::vector<ArrayRef>* refs : {&phase.stage.inputs, &phase.stage.outputs}) {
      for (const ArrayRef& ref : *refs) {
        by_rows +=
            ref.layout() == row_major && ref.distinct_shape().cols > 1 ? ref.bytes() : -ref.bytes();
      }
    }
  }
  return by_rows > 0 ? row_major : col_major;
}

// Side by side in memory, the signals of a block have to fill cache lines, or at least sectors.
SignalVariant interleaved(const FusedFft& call) {
  const bool is_single = call.type == ElementType::complex64;
  SignalVariant shape{
      .points = call.n == 64 ? 8 : 16, .signals = call.n == 64 ? 32 : 16, .layout = row_major};
  shape.points = is_single && call.n >= 1024 ? 32 : shape.points;
  shape.signals = std::min(is_single ? shape.signals : shape.signals / 2,
                           512 * shape.points / static_cast<int>(call.n));
  return shape;
}

SignalVariant consecutive(const FusedFft& call) {
  const int points = call.n == 64 ? 8 : 16;
  return {.points = points, .signals = std::max(128 * points / static_cast<int>(call.n), 1)};
}

// A spill costs far more than fewer threads do.
int registers_wanted(const FusedFft& call, int points) {
  std::size_t arrays = 0;
  for (const FusedFft::Phase& phase : call.phases) {
    arrays += phase.stage.inputs.size();
  }
  const auto held = static_cast<int>(points * size_of(call.type) / 4);
  return arrays <= 3 ? std::min(held * 2 + 20, 128) : held * 2 + 64;
}

}  // namespace

SignalVariant tune(const FusedFft& call) {
  constexpr double registers = 1 << 16;
  constexpr Index most_bytes_in_one_piece = 64 << 10;
  SignalVariant variant = layout_of(call) == row_major ? interleaved(call) : consecutive(call);
  const Index padding = variant.layout == col_major ? call.n / variant.points : 0;
  const Index bytes = (call.n + padding) * variant.signals * size_of(call.type);
  variant.pieces = bytes > most_bytes_in_one_piece ? 2 : 1;
  variant.shared_bytes = bytes / variant.pieces;
  variant.threads = static_cast<int>(call.n) / variant.points * variant.signals;
  const double fitting = registers / variant.threads / registers_wanted(call, variant.points);
  variant.resident_blocks =
      std::clamp(static_cast<int>(std::lround(fitting)), 1, 1024 / variant.threads);
  return variant;
}

}  // namespace lazuli::detail
