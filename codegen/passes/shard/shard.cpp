// Turns a graph of whole arrays into one rank's share of the work. The part that is wanted of each
// store moves down towards the operands, for as long as the rules have a way for it.
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/passes/shard/sharder.hpp>
#include <lazuli/core/sparse/split.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail::sharding {
namespace {

// A larger gather does not move ahead of its statement, since it would take memory meanwhile.
constexpr Index most_bytes_gathered_early = 1 << 20;

bool has_a_check(Expr x) {
  const auto* picking = std::get_if<Picking>(&x->parameter);
  return may_fail_alone(x) || x.is(Operation::factorise) || x.is(Operation::kept_inverse) ||
         x.is(Operation::thin_qr) || (picking != nullptr && picking->indices == Indices::checked);
}

Expr upside_down(Expr x) { return part_of(x, x.rank(), upside_down_window(x.shape())); }

Share followed(Share share, const Link& link, Index lines) {
  for (Index& start : share.starts) {
    start = std::min(link.offset + start * link.times / link.per, lines);
  }
  return share;
}

// These parameters repeat a shape, or tell of the whole result.
void fit_parameter(GraphNode& node, const Cut& cut, int rank) {
  Parameter& parameter = node.parameter;
  if (auto* window = std::get_if<Window>(&parameter)) {
    window->shape = {node.shape.rows, node.shape.cols};
    window->left = cut[Dimension::cols] ? 0 : window->left;
    if (const std::optional<Share>& rows = cut[Dimension::rows]) {
      window->top = 0;
      window->left += rows->worked_on_by(rank).first * window->shear;
    }
  } else if (auto* picking = std::get_if<Picking>(&parameter)) {
    picking->shape = node.operation == Operation::pick ? node.shape : node.children[2].shape();
  } else if (auto* remap = std::get_if<Remap>(&parameter)) {
    remap->shape = node.shape;
  } else if (auto* sorting = std::get_if<Sorting>(&parameter)) {
    sorting->shape = node.shape;
  } else if (auto* wrapper = std::get_if<Wrapper>(&parameter)) {
    wrapper->form.shape = node.shape;
  } else if (auto* spectrum = std::get_if<Spectrum>(&parameter)) {
    for (const Dimension dimension : cut.dimensions()) {
      size_along(dimension, spectrum->signals.shape) = extent_along(dimension, node.shape);
    }
  } else if (std::holds_alternative<Symmetries>(parameter) && !cut.dimensions().empty()) {
    parameter = Symmetries{};
  }
}

}  // namespace

Expr lines_of(Expr x, const Section& lines) {
  const auto [first, count] = lines.run;
  Shape shape = x.shape();
  size_along(lines.dimension, shape) = count;
  if (shape == x.shape() || x.rank() == Rank::scalar) {
    return x;
  }
  if (lines.dimension != Dimension::members) {
    const bool has_rows = lines.dimension == Dimension::rows;
    return part_of(x, x.rank(), {shape, has_rows ? first : 0, has_rows ? 0 : first});
  }
  const Expr members =
      part_of(positions_beside(x, first + count), Rank::column, {{count, 1}, first});
  return x.make({Operation::pick,
                 x->type,
                 Rank::batch,
                 shape,
                 {x, members},
                 Picking{shape, Dimension::members, Indices::trusted}});
}

Sharder::Sharder(const Graph& its_global, Checks checks)
    : global(its_global),
      group(*group_of(global.job)),
      placements(global),
      rounds(global),
      checks_(checks) {}

Graph Sharder::graph() && {
  for (const Store& store : global.stores) {
    rounds.begin_statement(store.assignment);
    add_statement(store);
    rounds.end_statement();
  }
  Graph local = std::move(rounds).graph();
  const std::optional<Starts>& members = placements.failing_members();
  local.ranks = {&group, may_fail_alone_, members ? run_of(*members, group.rank).first : 0};
  return local;
}

void Sharder::add_statement(Store store) {
  const Region::Split* split = global.job[store.assignment].destination->split();
  if (split == nullptr) {
    store.value = whole(store.value);
    return rounds.add(store);
  }
  const Starts starts = split->runs.starts();
  const Cut cut =
      Cut::along(split->dealt == Dealt::rows ? Dimension::rows : Dimension::members, {starts});
  const auto upright = [&](Expr value) {
    return split->is_upside_down && value.rank() != Rank::scalar ? upside_down(value) : value;
  };
  if (store.into) {
    store.value = sliced(upright(with_triangle_written(store)), cut);
    store.into.reset();
  } else {
    store.value = upright(store.value);
    if (store_round_a_ring(store, cut, *this)) {
      return;
    }
    store.value = part(store.value, cut);
  }
  rounds.add(has_lines(starts) ? store : rounds.discarding(store.value));
}

// Every rank writes the triangle into all of the destination's old elements.
Expr Sharder::with_triangle_written(Store store) {
  const Region& destination = *global.job[store.assignment].destination;
  const Rank rank = destination.split()->dealt == Dealt::members ? Rank::batch : Rank::matrix;
  const Expr old = store.value.make({Operation::operand,
                                     destination.type(),
                                     rank,
                                     destination.shape(),
                                     {},
                                     global.aliases->load_of(store.assignment, destination)});
  store.temporary = rounds.temporary(old.shape(), old->type);
  store.value = whole(store.value);
  rounds.add(rounds.store(whole(old), *store.temporary));
  rounds.add(store);
  return rounds.load(*store.temporary, rank);
}

bool Sharder::must_wait_for(Expr x) const {
  return checks_ == Checks::immediate && std::ranges::any_of(nodes_of({&x, 1}), has_a_check);
}

Expr Sharder::once(Expr x, const Cut& cut, const std::function<Expr()>& make) {
  auto known = known_.find({x, cut});
  if (known == known_.end()) {
    const auto* load = std::get_if<Load>(&x->parameter);
    const Rounds::Moment outer =
        std::exchange(rounds.ready, load != nullptr ? rounds.after_writer_of(*load) : 0);
    // A failure leaves the statements before its own done.
    if (checks_ == Checks::immediate && has_a_check(x)) {
      rounds.ready = rounds.after_last_statement();
    }
    const Expr value = make();
    known = known_.emplace(std::pair{x, cut}, std::pair{value, std::exchange(rounds.ready, outer)})
                .first;
  }
  rounds.ready = std::max(rounds.ready, known->second.second);
  return known->second.first;
}

Expr Sharder::part(Expr x, const Cut& cut) {
  const Expr node = x.unflipped();
  const Cut of_node = cut.flipped(x.flip());
  return once(node, of_node,
              [&] { return cut == Cut{} ? whole_node(node) : part_of_node(node, of_node); })
      .flipped(x.flip());
}

Expr Sharder::whole_node(Expr x) {
  if (const Region::Split* split = placements.split_of(x);
      split != nullptr && !placements.split_dimension_of(x)) {
    const Starts starts = split->runs.starts();
    return x.shape().empty() ? rounds.load(rounds.temporary(x.shape(), x->type), x.rank())
                             : upside_down(gathered(own_part_of_leaf(x, Dimension::rows, starts),
                                                    Dimension::rows, starts, x.rank()));
  }
  if (const std::optional<Expr> value = from_tall_factors(x, *this)) {
    return *value;
  }
  const std::optional<Dimension> dimension = placements.split_dimension_of(x);
  // A repetition is larger than its child.
  const bool is_left_to_children = entry_of(x->operation).sharding == Sharding::repetition ||
                                   (is_half(x->type) && is_formula(x) && !x.is(Operation::operand));
  if (dimension && !is_left_to_children) {
    rounds.note(Rewrite::Kind::gathering, text("every rank gets all of a ", x.shape(), " value"));
    const Expr own = own_part(x, *dimension);
    if (x.shape().size() * size_of(x->type) > most_bytes_gathered_early) {
      rounds.ready = std::max(rounds.ready, rounds.after_last_statement());
    }
    const Expr all = gathered(own, *dimension, placements.runs_of(x, *dimension).value(), x.rank());
    return x.replaced_by(finished_result(x, {all}));
  }
  if (const std::optional<SplitTerms> terms = placements.split_terms_of(x)) {
    return x.replaced_by(merged_over_ranks(x, *terms, *this));
  }
  return map_children(x, [&](Expr child) { return whole(child); });
}

Expr Sharder::part_of_node(Expr x, const Cut& cut) {
  if (const std::optional<Expr> value = by_its_ways(x, cut)) {
    return *value;
  }
  if (const std::optional<Expr> value = transposed_sparse_product(x, cut, *this)) {
    return *value;
  }
  // What is cut from it here is that of all its other lines.
  for (const Dimension dimension : cut.dimensions()) {
    const std::optional<Starts> runs = placements.runs_of(x, dimension);
    if (!runs) {
      continue;
    }
    const Share& share = cut.share_of(dimension);
    if (Cut rest = cut; cut.dimensions().size() > 1) {
      rest[dimension].reset();
      return sliced(part(x, Cut::along(dimension, share)), rest);
    }
    if (share.turn > 0) {
      return passed_round(x, dimension, share, *this);
    }
    return share.starts == *runs ? own_part_of_leaf(x, dimension, *runs)
                                 : in_other_runs(x, dimension, share.starts, *this);
  }
  return sliced(whole(x), cut);
}

std::optional<Expr> Sharder::by_its_ways(Expr x, const Cut& cut) {
  const std::vector<Dimension> dimensions = cut.dimensions();
  const bool is_cheap = x.is(Role::pointwise) || x.is(Role::view);
  bool has_runs = false;
  Way::Kind kind = Way::Kind::own_lines;
  for (const Dimension dimension : dimensions) {
    const Way* const way = placements.way_for(x, dimension, cut.share_of(dimension).starts);
    has_runs = has_runs || placements.runs_of(x, dimension);
    if (way == nullptr || (way->kind != Way::Kind::own_lines && dimensions.size() > 1)) {
      return std::nullopt;
    }
    kind = way->kind;
  }
  const std::optional<SplitTerms> terms = placements.split_terms_of(x);
  // Its children would have to be gathered, where it is smaller to gather or to merge the node.
  if (!has_runs && !is_cheap && (terms || placements.split_dimension_of(x))) {
    return std::nullopt;
  }
  if (dimensions.size() > 1) {
    return terms ? std::nullopt : std::optional(on_parts(x, cut));
  }
  const Dimension dimension = dimensions.front();
  const Share& share = cut.share_of(dimension);
  if (share.turn > 0 && has_runs && !is_cheap) {
    return std::nullopt;  // it is computed once, and then passed on
  }
  switch (kind) {
    case Way::Kind::halo:
      return shifted_with_halo(x, dimension, share.starts, *this);
    case Way::Kind::scan:
      return scanned_over_ranks(x, dimension, *this);
    case Way::Kind::tall:
      return own_rows_of_left_factor(x, *this);
    case Way::Kind::own_lines:
      break;
  }
  std::optional<Expr> value = sparse_product_with_halo(x, dimension, *this);
  value = value ? value : summed_round_a_ring(x, cut, *this);
  return value ? *value : on_parts(x, cut);
}

Expr Sharder::own_part_of_leaf(Expr x, Dimension dimension, const Starts& starts) {
  GraphNode node = x.node();
  node.shape = shape_of(x.shape(), Cut::along(dimension, {starts}));
  if (const SplitSparse* sparse = placements.sparse_of(x)) {
    auto& wrapper = std::get<Wrapper>(node.parameter);
    wrapper.form.shape = node.shape;
    wrapper.rows = {wrapper.rows.matrix, row_major, sparse->own_rows->sparsity(),
                    SparseShare::own_rows};
  } else if (!has_lines(starts)) {
    return rounds.zeros(node.shape, x->type, x.rank());
  }
  node.promise = Promise::none;
  return x.make(std::move(node));
}

Expr Sharder::sliced(Expr value, const Cut& cut) const {
  for (const Dimension dimension : cut.dimensions()) {
    value = lines_of(value, {dimension, cut.share_of(dimension).worked_on_by(group.rank)});
  }
  return value;
}

Shape Sharder::shape_of(Shape whole, const Cut& cut) const {
  for (const Dimension dimension : cut.dimensions()) {
    size_along(dimension, whole) = cut.share_of(dimension).worked_on_by(group.rank).count;
  }
  return whole;
}

Expr Sharder::on_parts(Expr x, const Cut& cut, const SplitTerms* terms, const Share& of_terms) {
  std::vector<Cut> cuts(x->children.size());
  const auto follow = [&](const Links& links, const Share& share) {
    for (const Link& link : links) {
      cuts[link.child][link.dimension] =
          followed(share, link, extent_along(link.dimension, x[link.child].shape()));
    }
  };
  for (const Dimension dimension : cut.dimensions()) {
    follow(placements.links_of(x, dimension), cut.share_of(dimension));
  }
  if (terms != nullptr) {
    follow(terms->links, of_terms);
  }
  GraphNode node{x->operation, x->type,      x.rank(),  shape_of(x.shape(), cut),
                 {},           x->parameter, x->working};
  node.serial = x->serial;
  node.promise = cut[Dimension::members] ? x->promise : Promise::none;
  for (std::size_t k = 0; k < cuts.size(); ++k) {
    node.children.push_back(part(x[k], cuts[k]));
  }
  fit_parameter(node, cut, group.rank);
  may_fail_alone_ = may_fail_alone_ || may_fail_alone(x);
  return x.make(std::move(node));
}

Expr Sharder::gathered(Expr own, Dimension dimension, const Starts& starts, Rank rank) {
  Shape shape = own.shape();
  size_along(dimension, shape) = starts.back();
  const RegionId all = rounds.temporary(shape, type_to_send(own), dimension);
  const Section lines{dimension, run_of(starts, group.rank)};
  rounds.exchange({has_lines(starts) ? rounds.store(own, all, lines) : rounds.discarding(own)},
                  {{.passing = Passing::gather, .array = all, .starts = starts}});
  return rounds.load(all, rank);
}

// What a rank without terms gives is right for a sum, and for the check of indices.
Expr Sharder::combined(Passing how, Expr own, const Starts& of_terms) {
  const RegionId all = rounds.temporary(own.shape(), computed_type(own->type));
  const Expr result = rounds.load(all, own.rank());
  rounds.exchange(has_lines(of_terms) ? std::vector{rounds.store(own, all)}
                                      : std::vector{rounds.discarding(own),
                                                    rounds.store(constant_like(result, 0), all)},
                  {{how, all}});
  return result;
}

}  // namespace lazuli::detail::sharding

namespace lazuli::detail {

Graph shard(const Graph& graph, Checks checks) {
  if (group_of(graph.job) == nullptr) {
    return graph;
  }
  Graph global = graph;
  sharding::Placements placements(graph);
  for (Store& store : global.stores) {
    store.value =
        rewritten_from_root(store.value, [&](Expr x) { return easier_to_split(x, placements); });
  }
  return sharding::Sharder(global, checks).graph();
}

}  // namespace lazuli::detail
