// The part that is wanted of a value moves down towards the operands, for as long as the rules have
// a way for it.
#include <lazuli/codegen/passes/shard/sharder.hpp>
#include <lazuli/core/sparse/split.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail::sharding {
namespace {

// A larger gather does not move ahead of its statement, since it would take memory meanwhile.
constexpr Index most_bytes_gathered_early = 1 << 20;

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

Expr Sharder::part(Expr x, const Cut& cut) {
  const Expr node = x.unflipped();
  const Cut of_node = cut.flipped(x.flip());
  return once(node, of_node,
              [&] { return cut == Cut{} ? whole_node(node) : part_of_node(node, of_node); })
      .flipped(x.flip());
}

Expr Sharder::whole_node(Expr x) {
  if (placements.split_of(x) != nullptr && x.shape().empty()) {
    return rounds.load(rounds.temporary(x.shape(), x->type), x.rank());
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
  // The node cannot be computed in this cut, so its own runs are fetched and sliced.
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
    if (const Region::Split* split = placements.split_of(x);
        split != nullptr && split->is_upside_down) {
      return upside_down_in_runs(own_part_of_leaf(x, dimension, *runs), *runs, share.starts, *this);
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
  if (share.turn > 0 && has_runs && (!is_cheap || kind == Way::Kind::mirror)) {
    return std::nullopt;  // it is computed once, and then passed on
  }
  switch (kind) {
    case Way::Kind::halo:
      return shifted_with_halo(x, dimension, share.starts, *this);
    case Way::Kind::mirror:
      return lines_wanted(x, dimension, runs_in(share.starts), *this);
    case Way::Kind::scan:
      return scanned_over_ranks(x, dimension, *this);
    case Way::Kind::tall:
      return x.is(Operation::piece) ? own_rows_of_left_factor(x, *this)
                                    : own_lines_of_least_norm(x, *this);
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

}  // namespace lazuli::detail::sharding
