#include <lazuli/codegen/routines/sparse/product.hpp>

#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/sparse_rows.hpp>
#include <lazuli/codegen/target/sparse.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

// One column is a reduction of each row, which the loops that follow it can join.
void add_as_loop(const SparseProduct& call, Label label, PlanData& plan) {
  const Shape shape = call.y.shape();
  LoopBuilder loop(shape);
  const Fold fold{call.a.shape(), ReduceTo::per_row, shape, SparseTerms{{{call.rows}}, {}}};
  const Value sum =
      loop.reduce(fold, {Reducer::sum, fold.to, label}, call.type, [&](LoopBuilder& terms) {
        return std::vector{terms.load(call.a), terms.load(call.x.transposed())};
      });
  loop.close(scaled_sum(call.alpha, sum, call.beta, call.y, loop.builder), call.y, plan);
}

// The matrix, with its values in the order of those rows.
ArrayRef with_values_in_order(ArrayRef a, const SparseRows& rows, PlanData& plan) {
  std::optional<Address> address = values_in_order(a, rows);
  if (!address && rows.sparsity.nonzeros > 0) {
    const ArrayRef values = plan.temporary(a.type, {rows.sparsity.nonzeros, 1});
    const ArrayRef plain = a.flipped({.conjugated = a.conjugated});
    LoopBuilder loop(values.shape(), {Routine::copy});
    loop.close(loop.at_entries(rows, [&] { return loop.load(plain); }), values, plan);
    address = values.address;
  }
  a.address = address.value_or(a.address);
  a.strided = {rows.sparsity.shape, 1, device::next_column};
  a.lookup.value().rows = rows;
  return a;
}

// A row-major copy, with zeros in any further columns.
ArrayRef copied_by_rows(const ArrayRef& x, ElementType type, Index columns, PlanData& plan) {
  const auto [rows, cols, count] = x.shape();
  ArrayRef copied = plan.temporary(type, {rows, columns}, row_major);
  copy(x, copied.part({x.shape()}), plan);
  if (columns > cols) {
    fill(copied.part({{rows, columns - cols}, 0, cols}), 0, plan);
  }
  return copied;
}

// The result goes through a row-major temporary if X is padded. So it does if tiles would write a
// column-major Y, because they end their rows at different times.
void add_own_kernel(SparseProduct call, Label label, PlanData& plan) {
  const ArrayRef y = call.y;
  const Shape of_results{y.shape().rows, columns_for_whole_runs(call)};
  const bool is_padded = of_results != y.shape();
  if (is_padded || pays_to_transpose(call)) {
    call.x = copied_by_rows(call.x, call.type, of_results.cols, plan);
  }
  call.sweep = fastest_sweep(call);
  if (!is_padded && (call.sweep != SparseProduct::Sweep::tiles || y.strided.col_stride == 1)) {
    return plan.add(label, call);
  }
  call.y = plan.temporary(call.type, of_results, row_major);
  const Coefficient beta = std::exchange(call.beta, {0});
  plan.add(label, call);
  LoopBuilder loop(y.shape());
  loop.close(scaled_sum({1}, loop.load(call.y.part({y.shape()})), beta, y, loop.builder), y, plan);
}

bool suits_cusparse(const SparseProduct& call, const Machine& machine) {
  return (call.a.type == call.type || !machine.quirks.mixed_spmv_is_wrong) &&
         call.rows.sparsity.nonzeros > 0 && !call.a.conjugated && call.y.strided.row_stride == 1 &&
         !call.x.lookup;
}

}  // namespace

void plan_sparse_product(const Coefficient& alpha, const StructuredRef& a, const ArrayRef& x,
                         const Coefficient& beta, const ArrayRef& y, PlanData& plan) {
  const Planning& planning = plan.planning;
  SparseProduct call{y.type, a.rows.flipped(a.flip), a.looked_up(), x, y, alpha, beta};
  const std::optional<std::string_view> reason =
      suits_cusparse(call, planning.machine)
          ? reason_for_own_kernel(Routine::csrmv, {call.type, a.shape()}, planning)
          : "the vendor has no routine for these operands";
  const Label label{Routine::csrmv, reason.value_or("")};
  const bool is_own = reason && planning.machine.is_gpu();
  if (is_own && y.shape().cols == 1 && !x.lookup) {
    return add_as_loop(call, label, plan);
  }
  call.a = with_values_in_order(call.a, call.rows, plan);
  if (is_own) {
    return add_own_kernel(call, label, plan);
  }
  call.sweep = SparseProduct::Sweep::vendor;
  if (planning.machine.is_gpu() && x.strided.row_stride != 1) {
    call.x = copy_to_temporary(x, call.type, plan);
  }
  plan.add(label, call);
}

}  // namespace lazuli::detail
