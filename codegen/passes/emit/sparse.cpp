// Emits the operations that the pass `sample` makes.
#include <lazuli/codegen/passes/emit/emitter.hpp>
#include <lazuli/codegen/steps/loops.hpp>

namespace lazuli::detail {

Value emit_entries(Expr x, LoopBuilder& loop, Emitter& emitter) {
  return loop.at_entries(x[0].get<Wrapper>().rows.flipped(x[0].flip()),
                         [&] { return emit_element(x[1], loop, emitter); });
}

// Each row is read for many elements, and in no order. So it has to lie along memory.
Value emit_sampled(Expr x, LoopBuilder& loop, Emitter& emitter) {
  const ElementType type = computed_type(x->type);
  const auto in_rows = [&](Expr factor) {
    ArrayRef array = emitter.emit_array(factor);
    if (array.type == type && !array.conjugated && array.is_plain() &&
        (array.strided.col_stride == 1 || array.shape().cols == 1)) {
      return array;
    }
    ArrayRef rows = emitter.plan.temporary(type, array.shape(), row_major);
    copy(array, rows, emitter.plan);
    return rows;
  };
  const ArrayRef of_rows = in_rows(x[0]);
  const ArrayRef of_cols = in_rows(x[1]);
  return loop.builder.pair_at(x.get<Function>(), of_rows, of_cols,
                              {loop.load(ArrayRef::positions(x.shape(), Dimension::rows)),
                               loop.load(ArrayRef::positions(x.shape(), Dimension::cols))});
}

void emit_substitution(Expr x, const ArrayRef& target, Emitter& emitter) {
  PlanData& plan = emitter.plan;
  const ElementType type = x[1]->type;
  const ArrayRef values = as_type(emitter.emit_array(x->children.back()), type, plan);
  Factors entries{Method::diagonal, values};
  Factors divisors{Method::diagonal, as_type(emitter.emit_array(x[1]), type, plan)};
  examine(entries, plan);
  examine(divisors, plan);
  check(entries, Need::factors, plan);
  divisors.failed = entries.failed;
  check(divisors, Need::inverse, plan);

  const ArrayRef b = plan.temporary(target.type, target.shape(), target.layout());
  LoopBuilder loop(b.shape(), {Routine::copy});
  const Value element = loop.builder.convert(emit_element(x[0], loop, emitter), b.type);
  loop.close(unless_failed(divisors.failed, element, loop), b, plan);
  const auto& [kind, form, rows] = x.get<Wrapper>();
  plan.add(
      {Routine::solve, "it keeps the order in which it can take the rows of a sparse triangle"},
      SparseSubstitution{rows, form.half.triangle, values, divisors.left, b, target});
}

}  // namespace lazuli::detail
