// The constants here were measured on an H100.
#include <lazuli/codegen/plan/transform_tuning.hpp>

#include <algorithm>
#include <cmath>

namespace lazuli::detail {
namespace {

// That of most of the memory which it moves.
Layout grain_of(const FusedFft& call) {
  Index by_rows = 0;
  for (const FusedFft::Leg& leg : call.legs) {
    for (const std::vector<Place>* places : {&leg.stage.inputs, &leg.stage.outputs}) {
      for (const Place& place : *places) {
        by_rows += place.grain() == row_major && place.distinct_shape().cols > 1 ? place.bytes()
                                                                                 : -place.bytes();
      }
    }
  }
  return by_rows > 0 ? row_major : col_major;
}

// Side by side in memory, the signals of a block have to fill cache lines, or at least sectors.
SignalShape interleaved(const FusedFft& call) {
  const bool is_single = call.type == ElementType::complex64;
  SignalShape shape{
      .points = call.n == 64 ? 8 : 16, .signals = call.n == 64 ? 32 : 16, .grain = row_major};
  shape.points = is_single && call.n >= 1024 ? 32 : shape.points;
  shape.signals = std::min(is_single ? shape.signals : shape.signals / 2,
                           512 * shape.points / static_cast<int>(call.n));
  return shape;
}

SignalShape consecutive(const FusedFft& call) {
  const int points = call.n == 64 ? 8 : 16;
  return {.points = points, .signals = std::max(128 * points / static_cast<int>(call.n), 1)};
}

// A spill costs far more than fewer threads do.
int registers_wanted(const FusedFft& call) {
  std::size_t arrays = 0;
  for (const FusedFft::Leg& leg : call.legs) {
    arrays += leg.stage.inputs.size();
  }
  const auto held = static_cast<int>(call.shape.points * size_of(call.type) / 4);
  return held * 2 + (arrays <= 3 ? 20 : 64);
}

}  // namespace

void tune(FusedFft& call) {
  constexpr double registers = 1 << 16;
  SignalShape& shape = call.shape;
  shape = grain_of(call) == row_major ? interleaved(call) : consecutive(call);
  shape.pieces = shared_bytes_of(shape, call.n, call.type) > most_shared_bytes ? 2 : 1;
  const int threads = threads_of(shape, call.n);
  shape.blocks_per_multiprocessor =
      std::clamp(static_cast<int>(std::lround(registers / threads / registers_wanted(call))), 1,
                 1024 / threads);
}

}  // namespace lazuli::detail
