// Picks the variant of signal.cuh.
#pragma once

#include <lazuli/codegen/steps/calls/transforms.hpp>

namespace lazuli::detail {

struct SignalVariant {
  int points = 0;             // of a thread
  int signals = 0;            // of a block
  Layout layout = col_major;  // of the arrays, whose columns are the signals
  int pieces = 1;
  int threads = 0;
  Index shared_bytes = 0;
  int resident_blocks = 1;
};

SignalVariant tune(const FusedFft& call);

}  // namespace lazuli::detail
