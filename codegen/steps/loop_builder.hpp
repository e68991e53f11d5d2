// A loop kernel under construction.
#pragma once

#include <lazuli/codegen/graph/support.hpp>
#include <lazuli/codegen/steps/stage_builder.hpp>
#include <lazuli/codegen/steps/steps.hpp>

#include <functional>
#include <memory>

namespace lazuli::detail {

class LoopBuilder;

// Adds a value to a loop. It is called at once, and never kept.
using Emit = std::function<Value(LoopBuilder&)>;

// The loops of a reduction.
struct Fold {
  Shape terms;
  ReduceTo to;
  Shape result;
  std::optional<SparseTerms> sparse = {};

  // One result is a whole reduction, which is safe from any overlap and merges with more.
  [[nodiscard]] ReduceTo simplest() const { return result.size() == 1 ? ReduceTo::scalar : to; }
};

// A reduction of a batch sees each member as a column.
Fold fold_of(Expr reduction);

// It starts out elementwise. With its first reduction, what it has so far becomes the finish, and
// an inner loop visits the terms.
class LoopBuilder {
 public:
  // Where an array has to be read, given where it lies.
  using View = std::function<ArrayRef(const ArrayRef&)>;
  // Gives the element of an array that belongs to the element in hand.
  using Reader = std::function<Value(const ArrayRef&)>;
  // A sum's term may be two factors, which saves the CPU a loop.
  using EmitTerm = std::function<std::vector<Value>(LoopBuilder&)>;

  explicit LoopBuilder(Shape shape, Label label = {Routine::fused})
      : builder(shape), label_(label) {}

  Value load(const ArrayRef& array) { return reader_ ? reader_(array) : builder.load(array); }
  // The one result of a stage that has no outputs.
  Value load(const Stage& formula);

  [[nodiscard]] Reader reader();
  // This makes every load of `emit`.
  Value reading(Reader read, const std::function<Value()>& emit);
  // Every load of `emit` goes through the view.
  Value through(View view, const std::function<Value()>& emit);
  // Every load of `emit` is of an array of that shape, at that position.
  Value at(Shape whole, const Position& position, const std::function<Value()>& emit);
  // The loop has an element for each entry of these rows, and every load of `emit` is there.
  Value at_entries(const SparseRows& rows, const std::function<Value()>& emit);
  // A scalar is the same under any view.
  Value without_views(const std::function<Value()>& emit) { return reading({}, emit); }
  [[nodiscard]] bool has_views() const { return static_cast<bool>(reader_); }

  // The triangle of the value in hand that alone will be written, if there is one.
  [[nodiscard]] std::optional<Triangle> only_triangle() const {
    return has_views() ? std::nullopt : triangle;
  }

  // All of a loop's reductions have the same Fold. A sparse one has the background for its other
  // terms, or else zeros.
  Value reduce(const Fold& fold, const Reduction& reduction, ElementType type, const EmitTerm& term,
               const Emit& background = {});

  void close(Value result, const ArrayRef& output, Steps& plan);

  StageBuilder builder;
  LoopKernel::Columns columns = LoopKernel::Columns::of_a_matrix;
  std::optional<Triangle> triangle;  // that its output holds

 private:
  [[nodiscard]] SparseLoop over_support(LoopKernel loop) const;

  Label label_;
  Reader reader_;
  std::unique_ptr<LoopBuilder> terms_;
  ReduceTo reduce_to_ = ReduceTo::scalar;
  std::vector<Accumulator> accumulators_;
  std::optional<SparseTerms> sparse_;  // the rest is of such a fold
  std::unique_ptr<LoopBuilder> background_;
  std::vector<Accumulator> of_background_;
  bool needs_background_ = false;
};

// Adds a loop that reduces all of these terms to one value, and returns that.
ArrayRef add_reduction(Label label, Reducer reducer, ElementType type, Shape terms,
                       const Emit& term, Steps& plan);

}  // namespace lazuli::detail
