#include <lazuli/codegen/steps/arrays.hpp>

#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/sparse_rows.hpp>

namespace lazuli::detail {
namespace {

ArrayRef array_of(const Aliases::Entry& entry, Address address) {
  const Region& region = *entry.region;
  if (entry.temporary != 0) {
    return {{BufferKind::temporary, {.index = entry.temporary}}, region.type(), region.strided()};
  }
  ArrayRef array{address, region.type(), region.strided(), alignment_of(region)};
  array.overlaps = entry.overlaps;
  return array;
}

ArrayRef with_only(const std::optional<Section>& lines, ArrayRef array) {
  if (lines) {
    const auto [shape, down, across, batch_stride] = array.strided;
    array = array.shifted(lines->run.first *
                          extent_along(lines->dimension, {down, across, batch_stride}));
    size_along(lines->dimension, array.strided.shape) = lines->run.count;
  }
  return array;
}

}  // namespace

ArrayRef transferred_array(const Graph& graph, const Transfer& transfer) {
  return with_only(transfer.lines, array_of((*graph.aliases)[transfer.array], {}));
}

ArrayRef operand_array(const Graph& graph, Expr operand) {
  const RegionId region = operand.get<Load>().region;
  const Aliases::Entry& entry = (*graph.aliases)[region];
  ArrayRef array = array_of(
      entry, {entry.is_operand ? BufferKind::operand : BufferKind::destination, entry.first_slot});
  array.region = entry.is_operand ? 0 : region;
  return array.flipped(operand.flip());
}

ArrayRef destination_array(const Graph& graph, const Store& store) {
  const RegionId region = store.temporary.value_or(graph.aliases->destination_of(store.assignment));
  ArrayRef storage =
      array_of((*graph.aliases)[region], {BufferKind::destination, {store.assignment}});
  if (!store.temporary) {
    storage.region = region;
    storage.lifetime = store.lifetime;
  }
  if (!store.into) {
    return with_only(store.lines, storage);
  }
  const Triangular half = store.into->form.half;
  const bool is_packed = store.into->kind.scheme == StorageScheme::packed;
  return (is_packed ? storage.as_packed(half.triangle) : storage).masked(half);
}

ArrayRef viewed(Expr view, const ArrayRef& child) {
  if (view.is(Operation::part)) {
    return child.part(view.get<Window>()).flipped(view.flip());
  }
  if (view.is(Operation::reshape)) {
    return child.reshaped(view->shape).flipped(view.flip());
  }
  if (view.is(Operation::each_member)) {
    return child.spread_over_members(view->shape).flipped(view.flip());
  }
  return child.spread(view.is(Operation::each_row) ? per_col : per_row, view->shape)
      .flipped(view.flip());
}

StructuredRef structured(Expr wrapper, const std::optional<ArrayRef>& storage) {
  const auto& [kind, form, rows] = wrapper.get<Wrapper>();
  return {kind, form,
          storage.value_or(ArrayRef{address_of(rows, SparseArray::Part::values), wrapper->type}),
          wrapper.flip(), rows};
}

bool is_scattered(const ArrayRef& target) {
  const auto [rows, cols, count] = target.shape();
  return rows > 1 && cols > 1 && count == 1 && !target.packed && !as_blas_output(target) &&
         !as_blas_output(target.transposed());
}

ArrayRef temporary_like(const ArrayRef& target, Steps& plan) {
  ArrayRef array = target.packed
                       ? plan.temporary(target.type, {packed_size(target.shape().rows), 1})
                             .as_packed(*target.packed)
                       : plan.temporary(target.type, target.shape(), target.layout());
  array.write_mask = target.write_mask;
  return array;
}

std::vector<ArrayRef> parts_of_stack(Expr stack, const ArrayRef& target) {
  std::vector<ArrayRef> parts;
  Window window;
  for (const Expr piece : stack->children) {
    window.shape = piece.shape();
    parts.push_back(target.part(window));
    if (stack.is(Operation::hstack)) {
      window.left += window.shape.cols;
    } else {
      window.top += window.shape.rows;
    }
  }
  return parts;
}

}  // namespace lazuli::detail
