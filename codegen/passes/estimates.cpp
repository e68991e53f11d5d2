#include <lazuli/codegen/passes/estimates.hpp>

#include <lazuli/codegen/front/find_or_append.hpp>
#include <lazuli/core/error.hpp>

namespace lazuli::detail {
namespace {

void add(std::vector<Index>& form, auto... facts) {
  (form.push_back(static_cast<Index>(facts)), ...);
}

void add_layout(std::vector<Index>& form, const Region& region) {
  const auto [shape, down, across, batch_stride] = region.strided();
  add(form, region.type(), down, across, batch_stride, alignment_of(region));
}

}  // namespace

std::optional<Estimate> Estimates::of(const Graph& graph, const std::set<Expr>& marked,
                                      const std::function<Estimate()>& estimate) {
  const auto [entry, is_new] = known_.try_emplace(form_of(graph, marked));
  try {
    if (is_new) {
      entry->second = estimate();
    }
    return entry->second;
  } catch (const OutOfMemory&) {
    return std::nullopt;
  } catch (const ShapeError&) {
    return std::nullopt;
  }
}

// Nodes are numbered as they are met, so which arrays and numbers they are does not show.
Estimates::Form Estimates::form_of(const Graph& graph, const std::set<Expr>& marked) {
  Form form;
  std::map<std::size_t, std::size_t> numbers;
  const auto describe = [&](const auto& self, Expr x) -> void {
    const auto [number, is_new] = numbers.try_emplace(x->value_id, numbers.size());
    add(form, number->second, x.flip().transposed, x.flip().conjugated);
    if (is_new) {
      add(form, x->operation, x->type, x->promise, x->shape.rows, x->shape.cols, x->shape.count,
          x->children.size());
      describe_parameter(x, graph, form);
      for (const Expr child : x->children) {
        self(self, child);
      }
    }
  };
  const Aliases& aliases = *graph.aliases;
  add(form, graph.stores.size());
  for (const Store& store : graph.stores) {
    add(form, store.lifetime, store.into.has_value());
    add_layout(form,
               *aliases[store.temporary.value_or(aliases.destination_of(store.assignment))].region);
    describe(describe, store.value);
  }
  for (const Expr value : marked) {
    describe(describe, value);
  }
  return form;
}

void Estimates::describe_parameter(Expr x, const Graph& graph, Form& form) {
  if (const auto* load = std::get_if<Load>(&x->parameter)) {
    add_layout(form, *(*graph.aliases)[load->region].region);
    for (const Store& store : graph.stores) {
      add(form, graph.aliases->is_written_by(store.assignment, load->region));
    }
  } else if (const auto* number = std::get_if<GivenNumber>(&x->parameter)) {
    add(form, number->is_zero);
  } else {
    add(form, find_or_append(parameters_, x->parameter));
  }
}

}  // namespace lazuli::detail
