// The call that writes or adds rows where their labels say.
#pragma once

#include <lazuli/codegen/steps/calls/call.hpp>

namespace lazuli::detail {

// Row i of the terms goes to the row of the target that label i names. A label that is out of range
// is left out. The order of the additions is fixed, so every run gives the same bits.
struct Scatter {
  static constexpr OnGpu on_gpu = OnGpu::kernel;

  enum class Way : std::uint8_t {
    overwrite,  // the last row with each label wins
    pull,       // the same, where each row of the target fetches its own; its marks start at -1
    count,      // whole numbers can be added by atomics, in any order
    in_bins,    // each range of rows has its sums in a column of the target, which it overwrites
    in_runs,    // the rows are visited in the order of their labels
  };

  Way way;
  Shape shape;  // of the terms
  Index bins;
  Stage labels;  // the one result of each is an element
  Stage terms;
  ArrayRef target;
  // These are for a GPU.
  std::optional<ArrayRef> order = {};    // the positions of the sorted labels
  std::optional<ArrayRef> marks = {};    // each label's last row, or the labels of unfinished runs
  std::optional<ArrayRef> carried = {};  // the sums of those runs

  // A thread adds up so many rows of the sorted order, and leaves at most one run unfinished.
  static constexpr Index rows_of_a_thread = 32;

  [[nodiscard]] Accesses accesses() const {
    Accesses all{those_present({target, marks, carried}), those_present({order}),
                 way != Way::in_bins};
    all.add(labels);
    all.add(terms);
    return all;
  }
  [[nodiscard]] Index flops() const {
    return shape.size() * (terms.flops() + (way <= Way::pull ? 0 : 1));
  }
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

}  // namespace lazuli::detail
