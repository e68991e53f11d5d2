#include <lazuli/codegen/steps/loop_builder.hpp>

#include <lazuli/codegen/front/find_or_append.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/sparse_rows.hpp>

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

// Under a view, a packed matrix is looked up, as single terms have to be.
std::vector<Value> term_by_term(const LoopBuilder::EmitTerm& term, LoopBuilder& loop) {
  std::vector<Value> factors;
  loop.reading(loop.reader(), [&] { return (factors = term(loop)).front(); });
  return factors;
}

Accumulator accumulator_of(const Fold& fold, Reducer reducer, ElementType type,
                           const std::vector<Value>& factors, LoopBuilder& loop) {
  Accumulator accumulator{reducer, type, {}};
  for (const Value factor : factors) {
    accumulator.operands.push_back(loop.builder.convert(factor, type));
  }
  if (finds_position(reducer)) {
    accumulator.operands.push_back(loop.load(positions(fold)));
  }
  return accumulator;
}

}  // namespace

Fold fold_of(Expr reduction) {
  const Shape terms = reduction[0].shape();
  if (reduction[0].rank() == Rank::batch) {
    return {{terms.rows * terms.cols, terms.count}, ReduceTo::per_col, reduction.shape()};
  }
  return {terms, reduction.get<Reduction>().to, reduction.shape(), sparse_terms_of(reduction)};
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

Value LoopBuilder::at_entries(const SparseRows& rows, const std::function<Value()>& emit) {
  using Part = SparseArray::Part;
  const auto column = [&, outer = reader()](const Address& address, ElementType type) {
    return outer({address, type, tight({rows.sparsity.nonzeros, 1}, col_major), size_of(type)});
  };
  const auto position = [&](Part part, Index distinct) {
    return distinct > 1 ? builder.apply(Function::key_of_word, int32_storage,
                                        {column(address_of(rows, part), int32_storage)})
                        : builder.whole_number(0);
  };
  return reading(
      [&](const ArrayRef& given) {
        const ArrayRef array = given.repeated_over(rows.sparsity.shape);
        if (const std::optional<Address> values = values_in_order(array, rows)) {
          const Value value = column(*values, array.type);
          return array.conjugated ? builder.apply(Function::conj, array.type, {value}) : value;
        }
        const Shape distinct = array.distinct_shape();
        return builder.gather(
            array, {position(Part::rows, distinct.rows), position(Part::cols, distinct.cols)});
      },
      emit);
}

Value LoopBuilder::reduce(const Fold& fold, const Reduction& reduction, ElementType type,
                          const EmitTerm& term, const Emit& background) {
  const Reducer reducer = reduction.reducer;
  if (!terms_) {
    terms_ = std::make_unique<LoopBuilder>(fold.terms);
    reduce_to_ = fold.simplest();
    label_ = reduction.label;
    sparse_ = fold.sparse;
    background_ = sparse_ ? std::make_unique<LoopBuilder>(fold.terms) : nullptr;
  }
  const std::vector<Value> factors = sparse_ ? term_by_term(term, *terms_) : term(*terms_);
  const std::size_t k =
      find_or_append(accumulators_, accumulator_of(fold, reducer, type, factors, *terms_));
  if (sparse_ && k == of_background_.size()) {
    const Value other =
        background ? background(*background_) : background_->builder.number({0}, type);
    of_background_.push_back(accumulator_of(fold, reducer, type, {other}, *background_));
    needs_background_ |= background || (reducer != Reducer::sum && reducer != Reducer::norm);
  }
  return builder.reduced(k, reduced_type(reducer, type));
}

SparseLoop LoopBuilder::over_support(LoopKernel loop) const {
  const auto& [support, orientation] = sparse_.value();
  const LoopKernel after{{loop.result_count(), 1}, std::exchange(loop.finish, {})};
  const LoopKernel others{loop.shape, background_->builder.stage(), reduce_to_, of_background_};
  const auto transposed = [is_transposed = orientation.transposed](const LoopKernel& upright) {
    return is_transposed ? upright.transposed() : upright;
  };
  return {support, transposed(loop),
          needs_background_ ? std::optional(transposed(others)) : std::nullopt, after};
}

void LoopBuilder::close(Value result, const ArrayRef& output, Steps& plan) {
  builder.store(result, output);
  LoopKernel loop{builder.shape(), builder.stage()};
  if (terms_) {
    const Stage finish = (loop.shape.cols == 1 ? loop : loop.transposed()).body;
    loop = {terms_->builder.shape(), terms_->builder.stage(), reduce_to_, accumulators_, finish};
  }
  loop.columns = columns;
  sparse_ ? plan.add(label_, over_support(std::move(loop)))
          : add_loop(label_, std::move(loop), plan);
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
