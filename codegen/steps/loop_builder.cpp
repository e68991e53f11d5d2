#include <lazuli/codegen/steps/loop_builder.hpp>

#include <lazuli/codegen/front/find_or_append.hpp>
#include <lazuli/codegen/steps/loops.hpp>

namespace lazuli::detail {
namespace {

// Counts along what is reduced; over a whole matrix, column by column.
ArrayRef positions(const Fold& fold) {
  if (fold.to == ReduceTo::scalar) {
    return ArrayRef::counter(fold.terms, 0, 1, fold.terms.rows);
  }
  const Index row_step = fold.to == ReduceTo::per_col ? 1 : 0;
  return ArrayRef::counter(fold.terms, 0, row_step, 1 - row_step);
}

}  // namespace

Fold fold_of(Expr reduction) {
  const Shape terms = reduction[0].shape();
  if (reduction[0].rank() == Rank::batch) {
    return {{terms.rows * terms.cols, terms.count}, ReduceTo::per_col, reduction.shape()};
  }
  return {terms, reduction.get<Reduction>().to, reduction.shape()};
}

Value LoopBuilder::load(const Stage& formula) {
  // The formula conjugates for itself.
  const auto read = [this](const ArrayRef& input) {
    return load(input.flipped({.conjugated = input.conjugated}));
  };
  return builder.append(formula, {}, read)[formula.results.front()];
}

LoopBuilder::Reader LoopBuilder::reader() {
  return reader_ ? reader_ : [this](const ArrayRef& array) { return builder.load(array); };
}

Value LoopBuilder::reading(Reader read, const std::function<Value()>& emit) {
  std::swap(reader_, read);
  const Value value = emit();
  reader_ = std::move(read);
  return value;
}

Value LoopBuilder::through(View view, const std::function<Value()>& emit) {
  return reading([view = std::move(view),
                  read = reader()](const ArrayRef& array) { return read(view(array)); },
                 emit);
}

Value LoopBuilder::at(Shape whole, const Position& position, const std::function<Value()>& emit) {
  return reading(
      [&](const ArrayRef& array) { return builder.gather(array.repeated_over(whole), position); },
      emit);
}

Value LoopBuilder::reduce(const Fold& fold, const Reduction& reduction, ElementType type,
                          const EmitTerm& term) {
  if (!terms_) {
    terms_ = std::make_unique<LoopBuilder>(fold.terms);
    reduce_to_ = fold.simplest();
    label_ = reduction.label;
  }
  Accumulator accumulator{reduction.reducer, type, {}};
  for (const Value factor : term(*terms_)) {
    accumulator.operands.push_back(terms_->builder.convert(factor, type));
  }
  if (finds_position(reduction.reducer)) {
    accumulator.operands.push_back(terms_->load(positions(fold)));
  }
  return builder.reduced(find_or_append(accumulators_, accumulator),
                         reduced_type(reduction.reducer, type));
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

ArrayRef add_reduction(Label label, Reducer reducer, ElementType type, Shape terms,
                       const Emit& term, Steps& plan) {
  ArrayRef result = plan.temporary(reduced_type(reducer, type), {1, 1});
  LoopBuilder loop(result.shape());
  const Value value =
      loop.reduce({terms, ReduceTo::scalar, result.shape()}, {reducer, ReduceTo::scalar, label},
                  type, [&](LoopBuilder& inner) { return std::vector{term(inner)}; });
  loop.close(value, result, plan);
  return result;
}

}  // namespace lazuli::detail
