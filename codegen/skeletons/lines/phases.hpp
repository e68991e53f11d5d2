// When a kernel for lines computes each of its values. A phase is one visit of the elements, and
// ends with the reductions whose terms it has made.
#pragma once

#include <lazuli/codegen/steps/calls/loop.hpp>

namespace lazuli::detail {

enum class Scale : std::uint8_t { whole, line, element };

class Phases {
 public:
  struct Phase {
    std::vector<std::size_t> accumulators = {};  // these three are positions in the call's lists
    std::vector<std::size_t> across = {};
    std::vector<std::size_t> outputs = {};
    std::vector<Value> values = {};  // of elements, which it computes or finds kept, in order
  };

  explicit Phases(const LineKernel& call);

  [[nodiscard]] const std::vector<Phase>& all() const { return phases_; }
  [[nodiscard]] Scale scale_of(Value value) const { return scales_[value]; }
  // The first phase that could compute it.
  [[nodiscard]] std::size_t earliest(Value value) const { return earliest_[value]; }
  // Whether it is a load of an array with an element of its own for each of the kernel's.
  [[nodiscard]] bool is_large_load(Value value) const;
  // Whether it stays in registers for a later phase, and whether it is there before this one.
  [[nodiscard]] bool is_kept(Value value) const { return uses_[value].is_kept; }
  [[nodiscard]] bool is_ready(Value value, std::size_t phase) const {
    return is_kept(value) && (is_large_load(value) || uses_[value].first < phase);
  }
  // The most that is kept of each element at one time.
  [[nodiscard]] Index kept_bytes() const;

 private:
  struct Uses {
    std::optional<std::size_t> first = {};
    std::size_t last = 0;
    bool is_kept = false;
  };

  [[nodiscard]] std::size_t phase_of(const Accumulator& accumulator) const;
  Phase& phase(std::size_t k);
  [[nodiscard]] bool is_cheap(Value value) const;
  void need(Value value, std::size_t k);

  const LineKernel& call_;
  std::vector<Scale> scales_;
  std::vector<std::size_t> earliest_;
  std::vector<Uses> uses_;
  std::vector<Phase> phases_;
};

// Whether the array has one element for each line.
inline bool is_of_lines(const ArrayRef& array) { return array.strided.row_stride == 0; }

}  // namespace lazuli::detail
