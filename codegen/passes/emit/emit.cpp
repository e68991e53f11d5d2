#include <lazuli/codegen/passes/emit/emitter.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/passes/select.hpp>
#include <lazuli/codegen/routines/fft/transform.hpp>
#include <lazuli/codegen/steps/arrays.hpp>
#include <lazuli/codegen/steps/loops.hpp>

namespace lazuli::detail {
namespace {

// A loop whose sum has an outer product stands for ger, with the reason that `group` had for it.
Label label_of(Expr root, Routine routine) {
  for (const Expr term : root.is_sum() ? root->children : std::vector{root}) {
    if (routine == Routine::fused && core_of(term).is(Operation::outer_product)) {
      return core_of(term).get<Label>();
    }
  }
  return {routine};
}

// Such a loop should have the shape of the reduction, so that the two can share a kernel. In a
// row-major batch, rows take the place of columns.
bool uses_results_of_columns(Expr x, Layout layout) {
  const bool is_transposed = x.flip().transposed != (layout == row_major);
  if (x.is(is_transposed ? Operation::each_col : Operation::each_row)) {
    return std::ranges::any_of(nodes_of({&x, 1}),
                               [](Expr node) { return node.is(Operation::as_members); });
  }
  return x.is(Role::pointwise) && std::ranges::any_of(x->children, [&](Expr child) {
           return uses_results_of_columns(child, layout);
         });
}

bool repeats_a_line(Expr x) {
  return x.is(Operation::each_row) || x.is(Operation::each_col) ||
         (x.is(Role::pointwise) && std::ranges::any_of(x->children, repeats_a_line));
}

// A loop that has the members' own columns finds a position once for each of them, and not for
// every element.
bool suits_columns_of_members(Expr x, const ArrayRef& target) {
  const auto [rows, cols, count] = target.shape();
  const bool has_long_columns = (target.layout() == col_major ? rows : cols) >= 64 &&
                                rows * cols > largest_factorised_member * largest_factorised_member;
  return uses_results_of_columns(x, target.layout()) || (has_long_columns && repeats_a_line(x));
}

Collective collective_for(const Exchange& exchange, const Graph& graph) {
  Collective call{graph.ranks.group, {}, exchange.phase};
  for (const Transfer& transfer : exchange.transfers) {
    call.parts.push_back({transfer, transferred_array(graph, transfer)});
  }
  return call;
}

}  // namespace

void Emitter::emit_store(const Store& store) {
  store_ = &store;
  reads_destination_ = graph.reads_destination(store, store.value);
  const ArrayRef destination = destination_array(graph, store);
  const ArrayRef target =
      store.route == Store::Route::direct ? destination : temporary_like(destination, plan);
  emit_group(store.value, target);
  copy(target, destination, plan);
}

void Emitter::emit_group(Expr root, const ArrayRef& target) {
  const auto [how, routine] = select_root(root, target);
  // A copy or a transform keeps nothing in the target but its result, so the target is always free.
  Spare spare = how == RunAs::copy || root.is(Operation::transform) ? target : spare_in(target);
  switch (how) {
    case RunAs::routine:
      return emit_routine(root.unflipped(), target.flipped(root.flip()), *this);
    case RunAs::product:
      return emit_product(root, target, *this);
    case RunAs::tiles:
      return emit_tiles(root, target, spare);
    case RunAs::scan:
      return emit_scan(root, target, spare);
    case RunAs::copy:
      return copy(emit_array(root, spare), target, plan);
    case RunAs::sum:
      return emit_sum(root, target);
    case RunAs::loop:
      return emit_loop(root, target, label_of(root, routine), spare);
  }
}

void Emitter::emit_sum(Expr root, const ArrayRef& target) {
  Spare spare = spare_in(target);
  std::optional<std::string_view> reason = reason_against_geam(root, target, graph.job);
  std::vector<ScaledArray> terms;
  if (!reason) {
    for (const Term& term : terms_of_sum(root)) {
      terms.push_back({term.merged.value(), emit_array(term.factors.front(), spare)});
    }
    reason = reason_against_geam(terms, target, plan.planning);
  }
  reason ? emit_loop(root, target, {Routine::geam, *reason}, spare)
         : plan.add({Routine::geam}, as_geam(terms, target).value());
}

void Emitter::emit_loop(Expr root, const ArrayRef& target, Label label, Spare spare) {
  if (target.shape().count > 1) {
    const bool follows_lines =
        suits_columns_of_members(root, target) && layout_of_batch(root, *this) == target.layout();
    return write_members([&](LoopBuilder& loop) { return emit_element(root, loop, *this); }, target,
                         way_with_members(root, *this), plan,
                         follows_lines ? LoopColumns::of_members : LoopColumns::whole_members);
  }
  LoopBuilder loop(target.shape(), label);
  loop.close(emit_result(root, target, loop, spare), target, plan);
}

void Emitter::emit_tiles(Expr root, const ArrayRef& target, Spare spare) {
  TiledFactors factors = emit_tiled_factors(core_in(root, Operation::tiled_product).value(), *this);
  factors.work.has_half_the_results |= target.write_mask.has_value();
  LoopBuilder epilogue(target.shape());
  epilogue.builder.store(emit_result(root, target, epilogue, spare), target);
  plan_tiled_product(std::move(factors), epilogue.builder.stage(), plan);
}

void Emitter::emit_scan(Expr root, const ArrayRef& target, Spare spare) {
  const Expr core = core_in(root, Operation::scan).value();
  const auto [reducer, lines, label] = core.get<Reduction>();
  const Stage terms = emit_source(core[0]).as_stage(computed_type(core->type));
  LoopBuilder epilogue(target.shape());
  epilogue.builder.store(emit_result(root, target, epilogue, spare), target);
  // The inner loop follows the target through memory.
  const bool transposes_loop = target.layout() == row_major;
  const bool transposes_terms = transposes_loop != core.flip().transposed;
  const Stage& finish = epilogue.builder.stage();
  plan.add(
      {Routine::scan},
      Scan{transposes_loop ? target.shape().transposed() : target.shape(), reducer,
           (lines == ReduceTo::per_col) != transposes_terms ? ReduceTo::per_col : ReduceTo::per_row,
           transposes_terms ? terms.transposed() : terms,
           transposes_loop ? finish.transposed() : finish});
}

Value Emitter::emit_result(Expr root, const ArrayRef& target, LoopBuilder& loop, Spare& spare) {
  if (target.write_mask || is_scattered(target)) {
    spare.reset();
    loop.triangle = target.write_mask ? std::optional(target.write_mask->triangle) : std::nullopt;
  }
  const Value value = emit_element(root, loop, spare, *this);
  const bool is_hermitian =
      root == store_->value && store_->into && store_->into->kind.fill == MatrixKind::hermitian;
  return is_hermitian && is_complex(loop.builder.type_of(value))
             ? with_real_diagonal(value, target.shape(), loop)
             : value;
}

ArrayRef Emitter::emit_array(Expr x) {
  Spare none;
  return emit_array(x, none);
}

ArrayRef Emitter::emit_array(Expr x, Spare& spare) {
  const Expr node = x.unflipped();
  if (!arrays_.contains(node)) {
    // The spare is written over, element by element. So it suits no value that has other readers,
    // or that is read in another order.
    Spare none;
    const bool suits_spare = !graph.shared.contains(node) && x == node;
    arrays_.emplace(node, emit_new_array(node, suits_spare ? spare : none));
  }
  return arrays_.at(node).flipped(x.flip());
}

ArrayRef Emitter::emit_new_array(Expr x, Spare& spare) {
  if (x.is(Operation::operand)) {
    return operand_array(graph, x);
  }
  if (x.is(Role::view)) {
    return emit_view(x, emit_array(x[0]));
  }
  if (x.is(Operation::nonzeros)) {
    return emit_structured(x[0]).diagonals();
  }
  if (x.is(Operation::side_by_side)) {
    const ArrayRef batch = emit_array(x[0]);
    ArrayRef wide =
        is_tight(batch.strided, col_major) ? batch : copy_to_temporary(batch, batch.type, plan);
    wide.strided = tight(x.shape(), col_major);
    return wide;
  }
  if (x.is(Operation::as_members)) {
    return emit_members(x, spare);
  }
  if (!x.is(Operation::stored)) {
    throw Error(
        text("[plan] internal error: a ", entry_of(x->operation).name, " is not in memory"));
  }
  if (x[0].is(Operation::matmul) || kind_of(x[0]) == FactorKind::inverse) {
    return emit_solve(x[0], std::exchange(spare, std::nullopt), *this);
  }
  ArrayRef room = room_for(x->type, x.shape(), spare);
  emit_group(x[0], room);
  return room;
}

// Its child is the wide matrix, or all of that in one column.
ArrayRef Emitter::emit_members(Expr x, Spare& spare) {
  Spare room;
  if (spare && spare->shape() == x.shape() && is_tight(spare->strided, col_major)) {
    spare->strided = tight(x[0].shape(), col_major);
    room = std::exchange(spare, std::nullopt);
  }
  const Shape wide{x.shape().rows, x.shape().cols * x.shape().count};
  ArrayRef batch = emit_array(x[0], room);
  batch = batch.shape() == wide ? batch : batch.reshaped(wide);
  batch.strided.shape = x.shape();
  batch.strided.batch_stride = x.shape().cols * batch.strided.col_stride;
  return batch;
}

void Emitter::emit_check(Expr count, Cause cause) {
  if (checked_.insert(count).second) {
    const Findings found{.non_finite = emit_array(count), .if_counted = cause};
    plan.add({Routine::check},
             Check{Method::diagonal, found, plan.temporary(ElementType::boolean, {1, 1})});
  }
}

bool Emitter::emit_index_check(Expr x) {
  const bool is_checked = x.get<Picking>().indices == Indices::checked;
  if (is_checked) {
    emit_check(x->children.back(), Cause::stray_index);
  }
  return is_checked;
}

ArrayRef Emitter::emit_view(Expr view, const ArrayRef& child) {
  const bool needs_a_copy = view.is(Operation::reshape) && !child.is_one_line();
  return viewed(view, needs_a_copy ? copy_to_temporary(child, child.type, plan) : child);
}

StructuredRef Emitter::emit_structured(Expr wrapper) {
  return structured(
      wrapper, wrapper->children.empty() ? std::nullopt : std::optional(emit_array(wrapper[0])));
}

Source Emitter::emit_source(Expr x) {
  if (is_in_memory(x)) {
    return Source(emit_array(x));
  }
  return {x.shape(), computed_type(x->type),
          [&](LoopBuilder& loop) { return emit_element(x, loop, *this); }};
}

const Source& Emitter::emit_transform(Expr x, Spare& spare) {
  const Expr node = x.unflipped();
  if (!transforms_.contains(node)) {
    Spare room;
    if (spare && spare->shape() == x.shape() && !graph.shared.contains(node)) {
      room =
          std::exchange(spare, std::nullopt).value().flipped({.transposed = x.flip().transposed});
    }
    const auto& [transform, signals] = x.get<Spectrum>();
    transforms_.emplace(node, plan_transform(transform, signals, emit_source(x[0]), room, plan));
  }
  return transforms_.at(node);
}

Factors& Emitter::emit_factors(Expr x, Spare& spare) {
  const Expr node = x.unflipped();
  if (!factors_.contains(node)) {
    factors_.emplace(node, emit_new_factors(node, spare, *this));
  }
  return factors_.at(node);
}

Factors& Emitter::emit_pivots(Expr x) {
  const Expr node = x.unflipped();
  if (!pivots_.contains(node) && !factors_.contains(node)) {
    if (const std::optional<ArrayRef> pivots = emit_pivots_of_band(node, *this)) {
      pivots_.emplace(node, Factors{Method::diagonal, *pivots});
    }
  }
  Spare none;
  return pivots_.contains(node) ? pivots_.at(node) : emit_factors(node, none);
}

ArrayRef Emitter::emit_plain_array(Expr x, ElementType type, const std::optional<ArrayRef>& room) {
  if (is_in_memory(x) && x->type == type) {
    if (ArrayRef own = emit_array(x); own.is_plain() && own.type == type && !own.conjugated) {
      return own;
    }
  }
  ArrayRef written = room ? *room : plan.temporary(type, x.shape());
  emit_loop(x, written, {Routine::fused}, written);
  return written;
}

ArrayRef Emitter::room_for(ElementType type, Shape shape, Spare& spare) {
  const bool fits = spare && spare->type == type && spare->shape() == shape;
  return fits ? std::exchange(spare, std::nullopt).value() : plan.temporary(type, shape);
}

// A target can hold an intermediate result unless an operand still has to be read from it.
Spare Emitter::spare_in(const ArrayRef& target) const {
  const bool is_free = target.address.home == BufferKind::temporary || !reads_destination_;
  return is_free ? Spare(target) : std::nullopt;
}

Emitted emit(const Graph& graph, const Planning& planning) {
  Emitted emitted{PlanData(planning), {}};
  emitted.plan.rewrites = graph.rewrites;
  emitted.plan.ranks = graph.ranks;
  // The graph's own temporaries count from 1, because `group` takes any new array for number 0.
  emitted.plan.temporary_sizes.resize(graph.aliases->temporaries().empty() ? 0 : 1);
  for (const RegionId id : graph.aliases->temporaries()) {
    const Region& region = *(*graph.aliases)[id].region;
    emitted.plan.temporary(region.type(), region.shape());
  }
  Emitter emitter(graph, emitted.plan);
  auto exchange = graph.exchanges.begin();
  for (const Store& store : graph.stores) {
    for (; exchange != graph.exchanges.end() && exchange->stores_before == emitted.ends.size();
         ++exchange) {
      emitted.plan.add({Routine::exchange}, collective_for(*exchange, graph));
    }
    emitter.emit_store(store);
    emitted.ends.push_back(emitted.plan.steps.size());
  }
  return emitted;
}

}  // namespace lazuli::detail
