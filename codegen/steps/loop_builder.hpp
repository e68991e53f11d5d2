// A pass under construction.
#pragma once

#include <lazuli/codegen/steps/stage_builder.hpp>
#include <lazuli/codegen/steps/steps.hpp>

#include <functional>
#include <map>
#include <memory>

namespace lazuli::detail {

class LoopBuilder;

// Adds a value to a pass.
using Emit = std::function<Value(LoopBuilder&)>;

// A reduction that a pass is asked to take on.
struct Fold {
  Label label;
  Reducer reducer;
  Shape terms;
  ReduceTo reduce_to;
  Shape result;
  ElementType type;  // of the terms
  // Into the pass that visits them. A sum's term may be two factors, which saves the CPU a loop.
  std::function<std::vector<Value>(LoopBuilder&)> emit_term;
};

// It starts out elementwise. With its first reduction, what it has so far becomes the finish, and
// an inner pass visits the terms.
class LoopBuilder {
 public:
  // Where an array has to be read, given where it lies.
  using View = std::function<ArrayRef(const ArrayRef&)>;

  LoopBuilder(Shape shape, Label label, std::optional<NodeId> root_node = {},
              std::optional<ArrayRef> spare = {})
      : builder(shape), root(root_node), label_(label), spare_(std::move(spare)) {}

  Value load(ArrayRef ref);
  // Every load of `emit` goes through the view.
  Value through(View view, const std::function<Value()>& emit);
  // A scalar is the same under any view.
  Value without_views(const std::function<Value()>& emit);
  // The output, if it may hold one intermediate result that is then read in place.
  std::optional<ArrayRef>& spare() { return views_.empty() ? spare_ : no_spare_; }

  [[nodiscard]] bool has_views() const { return !views_.empty(); }
  // The triangle of the value in hand that alone will be written, if there is one.
  [[nodiscard]] std::optional<Triangle> only_triangle() const {
    return has_views() ? std::nullopt : triangle;
  }

  [[nodiscard]] bool can_take(const Fold& fold) const;
  Value take(const Fold& fold);

  void close(Value result, const ArrayRef& output, Steps& plan);

  StageBuilder builder;
  LoopKernel::Columns columns = LoopKernel::Columns::of_a_matrix;
  std::optional<NodeId> root;
  std::optional<Triangle> triangle;  // that its output holds
  std::map<NodeId, Value> values;

 private:
  enum class Role : std::uint8_t { outer, terms };

  Label label_;
  std::optional<ArrayRef> spare_;
  std::optional<ArrayRef> no_spare_;
  std::vector<View> views_;  // innermost last

  Role role_ = Role::outer;
  std::unique_ptr<LoopBuilder> terms_;
  ReduceTo reduce_to_ = ReduceTo::scalar;
  std::vector<Accumulator> accumulators_;
};

// Plans it as a pass of its own, and returns its result.
ArrayRef stored_fold(const Fold& fold, Steps& plan);
// The same, for one value from all of an array's elements.
ArrayRef stored_fold(Label label, Reducer reducer, ElementType type, Shape terms, const Emit& term,
                     Steps& plan);

}  // namespace lazuli::detail
