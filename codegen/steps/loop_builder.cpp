#include <lazuli/codegen/steps/loop_builder.hpp>

#include <lazuli/codegen/front/find_or_append.hpp>
#include <lazuli/codegen/steps/loops.hpp>

#include <lazuli/codegen/target/thresholds.hpp>
#include <utility>

namespace lazuli::detail {
namespace {

// One result is a whole reduction, which is safe from any overlap and merges with more.
ReduceTo simplest_target(const Fold& fold) {
  return fold.result.size() == 1 ? ReduceTo::scalar : fold.reduce_to;
}

// Counts along what is reduced; over a whole matrix, column by column.
ArrayRef positions(const Fold& fold) {
  if (fold.reduce_to == ReduceTo::scalar) {
    return ArrayRef::counter(fold.terms, 0, 1, fold.terms.rows);
  }
  const Index row_step = fold.reduce_to == ReduceTo::per_col ? 1 : 0;
  return ArrayRef::counter(fold.terms, 0, row_step, 1 - row_step);
}

}  // namespace

Value LoopBuilder::load(ArrayRef ref) {
  for (std::size_t k = views_.size(); k-- > 0;) {
    ref = views_[k](ref);
  }
  return builder.load(ref);
}

Value LoopBuilder::through(View view, const std::function<Value()>& emit) {
  views_.push_back(std::move(view));
  const Value value = emit();
  views_.pop_back();
  return value;
}

Value LoopBuilder::without_views(const std::function<Value()>& emit) {
  std::vector<View> suspended = std::exchange(views_, {});
  const Value value = emit();
  views_ = std::move(suspended);
  return value;
}

bool LoopBuilder::can_take(const Fold& fold) const {
  if (role_ != Role::outer || has_views() || triangle || fold.result != builder.shape()) {
    return false;
  }
  return !terms_ || (terms_->builder.shape() == fold.terms && reduce_to_ == simplest_target(fold) &&
                     accumulators_.size() < most_accumulators);
}

Value LoopBuilder::take(const Fold& fold) {
  if (!terms_) {
    terms_ = std::make_unique<LoopBuilder>(fold.terms, label_);
    terms_->role_ = Role::terms;
    reduce_to_ = simplest_target(fold);
    label_ = label_.routine == Routine::pack ? label_ : fold.label;
  }
  Accumulator accumulator{fold.reducer, fold.type, {}};
  for (const Value factor : fold.emit_term(*terms_)) {
    accumulator.operands.push_back(terms_->builder.convert(factor, fold.type));
  }
  if (finds_position(fold.reducer)) {
    accumulator.operands.push_back(terms_->load(positions(fold)));
  }
  return builder.reduced(find_or_append(accumulators_, accumulator),
                         reduced_type(fold.reducer, fold.type));
}

void LoopBuilder::close(Value result, const ArrayRef& output, Steps& plan) {
  builder.store(result, output);
  LoopKernel loop{builder.shape(), builder.stage()};
  if (terms_) {
    const Stage finish = (loop.shape.cols == 1 ? loop : loop.transposed()).body;
    loop = {terms_->builder.shape(), terms_->builder.stage(), reduce_to_, accumulators_, finish};
  }
  loop.columns = columns;
  add_loop(label_, std::move(loop), plan);
}

ArrayRef stored_fold(const Fold& fold, Steps& plan) {
  ArrayRef result = plan.temporary(reduced_type(fold.reducer, fold.type), fold.result);
  LoopBuilder loop(fold.result, fold.label);
  loop.close(loop.take(fold), result, plan);
  return result;
}

ArrayRef stored_fold(Label label, Reducer reducer, ElementType type, Shape terms, const Emit& term,
                     Steps& plan) {
  const auto emit_term = [&](LoopBuilder& loop) { return std::vector{term(loop)}; };
  return stored_fold({label, reducer, terms, ReduceTo::scalar, {1, 1}, type, emit_term}, plan);
}

}  // namespace lazuli::detail
