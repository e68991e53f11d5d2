// The kernel of device/signal.cuh, as plain data. Its arguments are the number of signals, and then
// each leg's Reach and its stage's.
#pragma once

#include <lazuli/codegen/kernels/kernel.hpp>
#include <lazuli/core/transform.hpp>

namespace lazuli::detail {

// A value of a leg's program, and the transform that it goes into.
struct Feed {
  Value signal;
  Transform transform;
};

struct SignalShape {
  int points = 0;
  int signals = 0;
  Layout grain = col_major;  // of the arrays, whose columns are the signals
  int pieces = 1;
  int blocks_per_multiprocessor = 1;
};

struct SignalKernel {
  // The elementwise work before a transform, or after the last.
  struct Leg {
    KernelStage stage;
    Index most;  // rows
    bool has_all_rows;
    std::optional<Feed> feed;
  };

  ElementType type;  // complex
  Index n;
  SignalShape shape;
  std::vector<Leg> legs;
};

constexpr int threads_of(const SignalShape& shape, Index n) {
  return static_cast<int>(n) / shape.points * shape.signals;
}

inline Index shared_bytes_of(const SignalShape& shape, Index n, ElementType type) {
  return (shape.grain == col_major ? n + n / shape.points : n) * shape.signals * size_of(type) /
         shape.pieces;
}

}  // namespace lazuli::detail
