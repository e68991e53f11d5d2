// The rules that the column `sharding` of the operations names.
#include <lazuli/codegen/passes/shard/placement.hpp>

#include <lazuli/codegen/graph/facts.hpp>
#include <lazuli/codegen/passes/passes.hpp>

namespace lazuli::detail {
namespace {

using enum SplitForm::Result;
using Children = std::vector<std::optional<Dimension>>;

constexpr Dimension by_rows = Dimension::rows;
constexpr Dimension by_cols = Dimension::cols;

// A run of its rows would be dense, or would need all of a solve.
bool resists_splitting(Expr x) {
  return x->facts.reads_sparse || x.band() || x.is(Operation::wrap) ||
         kind_of(x) != FactorKind::dense;
}

bool takes_its_own_results(Reducer reducer) {
  using enum Reducer;
  return reducer == sum || reducer == mean || reducer == prod || reducer == min || reducer == max ||
         reducer == norm;
}

}  // namespace

const std::optional<SplitForm>& Placements::form_of(Expr x) {
  x = x.unflipped();
  if (const auto known = forms_.find(x); known != forms_.end()) {
    return known->second;
  }
#define LAZULI_RULE(name) &Placements::by_##name,
  constexpr std::array rules{LAZULI_SHARDINGS(LAZULI_RULE)};
#undef LAZULI_RULE
  const auto rule = rules.at(static_cast<std::size_t>(entry_of(x->operation).sharding));
  const auto is_batch = [](Expr value) { return value.rank() == Rank::batch; };
  const bool has_members =
      !x.is(Operation::operand) && (is_batch(x) || std::ranges::any_of(x->children, is_batch));
  return forms_[x] = has_members || x.shape().empty() ? std::nullopt : (this->*rule)(x);
}

std::optional<Spread> Placements::spread_of(Expr x) {
  const std::optional<SplitForm>& form = form_of(x);
  return form && form->result == in_runs ? std::optional(form->spread.flipped(x.flip()))
                                         : std::nullopt;
}

std::optional<RankRuns> Placements::runs_of(Expr child, Dimension dimension) {
  const std::optional<Spread> own = spread_of(child);
  return own && own->dimension == dimension ? std::optional(own->runs) : std::nullopt;
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): all the rules have one type
std::optional<SplitForm> Placements::by_gathering(Expr /*x*/) { return std::nullopt; }

std::optional<SplitForm> Placements::by_operand(Expr x) {
  const Region::Split* split = aliases_[x.get<Load>().region].region->split();
  return split != nullptr ? std::optional(SplitForm{in_runs, {by_rows, split->runs}, {}})
                          : std::nullopt;
}

std::optional<SplitForm> Placements::by_elements(Expr x) {
  for (const Expr child : x->children) {
    const std::optional<Spread> own = spread_of(child);
    if (own && child.rank() != Rank::scalar && !x->facts.reads_sparse) {
      Children children;
      for (const Expr each : x->children) {
        children.push_back(each.rank() == Rank::scalar ? std::nullopt
                                                       : std::optional(own->dimension));
      }
      return SplitForm{in_runs, *own, children};
    }
  }
  return std::nullopt;
}

std::optional<SplitForm> Placements::by_repetition(Expr x) {
  const Dimension varying = x.is(Operation::each_col) ? by_rows : by_cols;
  const std::optional<RankRuns> runs = runs_of(x[0], length_of(x[0]));
  return runs ? std::optional(SplitForm{in_runs, {varying, *runs}, {length_of(x[0])}})
              : std::nullopt;
}

std::optional<SplitForm> Placements::by_window(Expr x) {
  const std::optional<Spread> own = spread_of(x[0]);
  const auto& [shape, top, left, row_step, col_step, shear] = x.get<Window>();
  if (!own || shear != 0 || x.rank() == Rank::scalar) {
    return std::nullopt;
  }
  const bool keeps_all = own->dimension == by_rows
                             ? shape.rows == x[0].shape().rows && row_step == 1
                             : shape.cols == x[0].shape().cols && col_step == 1;
  return keeps_all ? std::optional(SplitForm{in_runs, *own, {own->dimension}}) : std::nullopt;
}

// A product of 16-bit factors is rounded once, so it has no partial sums.
std::optional<SplitForm> Placements::by_product(Expr x) {
  const Expr first = x->children.front();
  const Expr last = x->children.back();
  Children children(x->children.size());
  if (const auto runs = runs_of(first, by_rows); runs && x.shape().rows > 1) {
    children.front() = by_rows;
    return SplitForm{in_runs, {by_rows, *runs}, children};
  }
  if (const auto runs = runs_of(last, by_cols); runs && x.shape().cols > 1) {
    children.back() = by_cols;
    return SplitForm{in_runs, {by_cols, *runs}, children};
  }
  const std::optional<RankRuns> of_first = runs_of(first, by_cols);
  const std::optional<RankRuns> terms = of_first ? of_first : runs_of(last, by_rows);
  if (!terms || children.size() > 2 || is_half(x->type) || resists_splitting(first) ||
      resists_splitting(last)) {
    return std::nullopt;
  }
  return SplitForm{partial, {by_rows, *terms}, {by_cols, by_rows}};
}

std::optional<SplitForm> Placements::by_distances(Expr x) {
  if (const auto runs = runs_of(x[0], by_rows)) {
    return SplitForm{in_runs, {by_rows, *runs}, {by_rows, std::nullopt}};
  }
  const auto runs = runs_of(x[1], by_rows);
  return runs ? std::optional(SplitForm{in_runs, {by_cols, *runs}, {std::nullopt, by_rows}})
              : std::nullopt;
}

std::optional<SplitForm> Placements::by_reduction(Expr x) {
  const std::optional<Spread> terms = spread_of(x[0]);
  const auto& [reducer, to, label] = x.get<Reduction>();
  if (!terms || x->children.size() > 1) {
    return std::nullopt;
  }
  if (to == (terms->dimension == by_rows ? ReduceTo::per_row : ReduceTo::per_col) &&
      x.rank() != Rank::scalar) {
    return SplitForm{in_runs, terms->along(length_of(x)), {terms->dimension}};
  }
  return takes_its_own_results(reducer) && !is_half(x->type)
             ? std::optional(SplitForm{partial, *terms, {terms->dimension}})
             : std::nullopt;
}

// Whole rows of the source, for indices that are split. The check of those is the last child.
std::optional<SplitForm> Placements::by_picking(Expr x) {
  const std::optional<RankRuns> runs = runs_of(x[1], by_rows);
  if (!runs || x.get<Picking>().dimension != by_rows || x[1].shape().rows != x.shape().rows ||
      x[0].shape().cols != x.shape().cols) {
    return std::nullopt;
  }
  Children children(x->children.size());
  children[1] = by_rows;
  return SplitForm{in_runs, {by_rows, *runs}, children};
}

// Each rank adds its own terms to zeros, and the first child is added to the sum of those.
std::optional<SplitForm> Placements::by_scattering(Expr x) {
  const auto& picking = x.get<Picking>();
  const std::optional<RankRuns> of_terms = runs_of(x[2], by_rows);
  const std::optional<RankRuns> runs = of_terms ? of_terms : runs_of(x[1], by_rows);
  if (!runs || picking.combine == Combine::overwrite || picking.dimension != by_rows ||
      x[1].rank() != Rank::column || x[2].shape() != picking.shape ||
      x[2].shape().cols != x.shape().cols || is_half(x->type) || x->type == ElementType::boolean) {
    return std::nullopt;
  }
  Children children(x->children.size());
  children[1] = children[2] = by_rows;
  return SplitForm{partial, {by_rows, *runs}, children};
}

const Communicator* group_of_result(const Assignment& assignment) {
  const Graph graph = import_job({&assignment, 1});
  Placements placements(*graph.aliases);
  std::map<Expr, const Communicator*> groups;
  // Work that has to gather still gives a split result, if it keeps its operand's rows.
  const auto group_of = [&](const auto& self, Expr x) -> const Communicator* {
    if (const std::optional<SplitForm>& form = placements.form_of(x)) {
      const std::optional<Spread> own = placements.spread_of(x);
      return own && own->dimension == by_rows ? form->spread.runs.group : nullptr;
    }
    const auto [known, is_new] = groups.try_emplace(x);
    const bool keeps_rows = x.is(Role::pointwise) || x.is(Operation::gradient) ||
                            x.is(Operation::scan) || x.is(Operation::remap) ||
                            x.is(Operation::hstack);
    const std::size_t children = x.is(Operation::gradient) ? 1 : x->children.size();
    for (std::size_t k = 0; k < children && is_new && keeps_rows && known->second == nullptr; ++k) {
      const Expr child = x[k].flipped(x.flip());
      known->second = child.shape().rows == x.shape().rows ? self(self, child) : nullptr;
    }
    return known->second;
  };
  const bool has_rows = !graph.stores.empty() && (graph.stores[0].value.rank() == Rank::matrix ||
                                                  graph.stores[0].value.rank() == Rank::column);
  return has_rows ? group_of(group_of, graph.stores[0].value) : nullptr;
}

}  // namespace lazuli::detail
