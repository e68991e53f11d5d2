// The form that a back end runs: calls in order, on operands, destinations and temporaries.
#pragma once

#include <lazuli/codegen/steps/calls.hpp>

#include <optional>
#include <vector>

namespace lazuli::detail {

struct StepData {
  StepData(Label its_label, Call its_call);

  Label label;
  Call call;
  std::vector<ArrayRef> outputs;  // these three are the call's Accesses
  std::vector<ArrayRef> inputs;
  bool reads_outputs = false;
  // If set, the host waits after this step. A failure then ends the job, with so many of its
  // assignments done.
  std::optional<std::size_t> stop;

  // The temporary that is the routine's workspace, if it has one.
  [[nodiscard]] std::optional<std::size_t> workspace() const;
  [[nodiscard]] Index flops() const;
  // The fewest that it can move: each input read once, and each output written once.
  [[nodiscard]] Index bytes() const;
  // The bytes of the largest that it reads or writes.
  [[nodiscard]] Index largest_temporary() const;
  // Whether it logs the first member of a batch that fails.
  [[nodiscard]] bool fails_by_member() const;
  // Whether it is a Check, or has one of its own.
  [[nodiscard]] bool checks() const;
  [[nodiscard]] bool can_fail() const;
  [[nodiscard]] bool is_collective() const { return std::holds_alternative<Collective>(call); }
};

struct Steps {
  std::vector<StepData> steps = {};
  std::vector<Rewrite> rewrites = {};
  std::vector<Index> temporary_sizes = {};
  // Into one block, allocated for each run. They are set once the steps are final.
  std::vector<Index> temporary_offsets = {};
  Index temporary_bytes = 0;

  void add(Label label, Call call) { steps.emplace_back(label, std::move(call)); }
  ArrayRef temporary(ElementType type, Shape shape, Layout layout = col_major);
  // A temporary that is empty until the back end has said what it needs.
  Address workspace() { return temporary(ElementType::boolean, {}).address; }
  void note(Rewrite::Kind kind, std::string detail);
};

// One line for each step.
std::ostream& operator<<(std::ostream& out, const Steps& plan);

// Throws an Error if a step reads a temporary that none has written, or goes past the end of one.
void verify(const Steps& plan);

}  // namespace lazuli::detail
