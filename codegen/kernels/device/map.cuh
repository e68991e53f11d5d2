// The elementwise skeleton for arrays that all run the same way in memory.
#pragma once
#include "access.cuh"

namespace lazuli::detail::device {

// One thread's elements: `Runs` runs of `Width`. `Width` divides `rows`, and is 1 unless the
// destination is contiguous.
template <int Threads, int Width, int Runs, class Output>
class Share {
 public:
  __device__ Share(Index rows, Index cols) {
#pragma unroll
    for (int r = 0; r < Runs; ++r) {
      const Index position = ((Index{blockIdx.x} * Runs + r) * Threads + threadIdx.x) * Width;
      j_[r] = cols == 1 ? 0 : position / rows;
      i_[r] = position - j_[r] * rows;
      active_[r] = position < rows * cols && Output::holds(i_[r], j_[r]);
    }
  }

  template <class Input>
  __device__ auto load(const Input& input) const {
    Fragment<Run<typename Input::Element, Width>, Runs> fragment;
#pragma unroll
    for (int r = 0; r < Runs; ++r) {
      if (active_[r]) {
        fragment.at[r] = load_run<Width>(input, i_[r], j_[r]);
      }
    }
    return fragment;
  }

  template <class Formula, class... Fragments>
  __device__ void store(const Output& output, Formula formula, const Fragments&... inputs) const {
    using Result = Run<typename Output::Element, Width>;
#pragma unroll
    for (int r = 0; r < Runs; ++r) {
      if (active_[r]) {
        Result result;
#pragma unroll
        for (int k = 0; k < Width; ++k) {
          result.at[k] = formula(inputs.at[r].at[k]...);
        }
        *reinterpret_cast<Result*>(&output(i_[r], j_[r])) = result;
      }
    }
  }

 private:
  Index i_[Runs];
  Index j_[Runs];
  bool active_[Runs];
};

// Every load is issued before the first store, which keeps the memory system busy.
template <int Threads, int Width, int Runs, class Formula, class Output, class... Inputs>
__device__ void map(Index rows, Index cols, Formula formula, Output output, Inputs... inputs) {
  const Share<Threads, Width, Runs, Output> share(rows, cols);
  share.store(output, formula, share.load(inputs)...);
}

}  // namespace lazuli::detail::device
