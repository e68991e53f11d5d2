// Which elements of a batch of signals exist. The others are zeros, and are not written.
#pragma once
#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device {

// Those from `first` to before `end` in each signal. Signals may be frames of one sequence: element
// i of frame j is then its element start + i + j*hop, if it has that many.
struct ValidRange {
  Index first;
  Index end;
  Index length = end;
  Index start = 0;
  Index hop = 0;
};

}  // namespace lazuli::detail::device
