#include <lazuli/codegen/routines/scatter/scatter.hpp>

#include <lazuli/codegen/routines/sort/sort.hpp>
#include <lazuli/codegen/target/scatter.hpp>

#include <bit>

namespace lazuli::detail {
namespace {

using device::divide_up;

constexpr ElementType label_type = ElementType::index;

// The bins of each range of rows are added up by an ordinary reduction.
void plan_in_bins(Scatter call, PlanData& plan) {
  const ArrayRef target = call.target;
  const ElementType type = call.terms.result_type();
  const Index ranges = ranges_for_bins(call, plan.planning.machine);
  call.way = Scatter::Way::in_bins;
  call.target = plan.temporary(type, {target.shape().size(), ranges});
  plan.add({Routine::scatter}, call);

  const ArrayRef sums = plan.temporary(type, {target.shape().size(), 1});
  LoopBuilder total(sums.shape());
  total.close(total.reduce({call.target.shape(), ReduceTo::per_row, sums.shape()},
                           {Reducer::sum, ReduceTo::per_row}, type,
                           [&](LoopBuilder& loop) { return std::vector{loop.load(call.target)}; }),
              sums, plan);
  LoopBuilder update(target.shape());
  // Adding an empty sum would turn a -0 that no index names into 0.
  StageBuilder& builder = update.builder;
  const Value opposite =
      builder.apply(Function::subtract, type,
                    {builder.number({0}, type), update.load(sums.reshaped(target.shape()))});
  update.close(builder.apply(Function::subtract, type, {update.load(target), opposite}), target,
               plan);
}

void plan_in_runs(Scatter call, const Source& labels, PlanData& plan) {
  if (pays_to_transpose_terms(call)) {
    const ArrayRef rows = plan.temporary(call.terms.result_type(), call.shape, row_major);
    LoopBuilder loop(call.shape);
    loop.close(loop.load(call.terms), rows, plan);
    call.terms = Source(rows).as_stage(rows.type);
  }
  // The labels that are out of range sort first and last.
  const Source keys(labels.shape(), label_type, [&](LoopBuilder& loop) {
    StageBuilder& builder = loop.builder;
    const Value label = builder.apply(
        Function::clamp, label_type,
        {labels.emit(loop), builder.whole_number(-1), builder.whole_number(call.bins)});
    return builder.apply(Function::add, label_type, {label, builder.whole_number(1)});
  });
  call.way = Scatter::Way::in_runs;
  call.order = plan.temporary(label_type, labels.shape());
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(call.bins + 1)));
  plan_positions({keys, bits}, *call.order, plan);
  Index carries = 0;
  for (Index rows = call.shape.rows; rows > 1 || carries == 0; carries += rows) {
    rows = divide_up(rows, Scatter::rows_of_a_thread);
  }
  call.marks = plan.temporary(label_type, {carries, 1});
  call.carried = plan.temporary(call.terms.result_type(), {call.shape.cols, carries});
  plan.add({Routine::scatter}, call);
}

void plan_overwriting(Scatter call, PlanData& plan) {
  call.marks = plan.temporary(label_type, {call.bins, 1});
  if (suits_pulling(call)) {
    call.way = Scatter::Way::pull;
    LoopBuilder unmarked(call.marks->shape());
    unmarked.close(unmarked.builder.whole_number(-1), *call.marks, plan);
  }
  plan.add({Routine::scatter}, call);
}

}  // namespace

void plan_scatter(Combine combine, const Source& labels, const Source& terms,
                  const ArrayRef& target, PlanData& plan) {
  Scatter call{combine == Combine::overwrite ? Scatter::Way::overwrite : Scatter::Way::in_runs,
               terms.shape(),
               target.shape().rows,
               labels.as_stage(label_type),
               terms.as_stage(computed_type(target.type)),
               target};
  if (plan.planning.machine.is_gpu()) {
    if (combine == Combine::add) {
      return suits_bins(call) ? plan_in_bins(call, plan) : plan_in_runs(call, labels, plan);
    }
    if (combine == Combine::overwrite) {
      return plan_overwriting(call, plan);
    }
    call.way = Scatter::Way::count;
  }
  plan.add({Routine::scatter}, call);
}

}  // namespace lazuli::detail
