// Turns a graph of whole arrays into one rank's share of the work.
//
// Each collective follows a store of its own, to a temporary, and the later nodes load that. So no
// later pass can drop or reorder one, though the ranks' shapes and plans differ.
//
// A rank with no rows works on one row of zeros, and throws its results away. It then meets every
// check that the others do.
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/passes/shard/placement.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

std::vector<Index> starts_of(const RankRuns& runs) {
  std::vector<Index> starts;
  for (int rank = 0; rank <= runs.group->size; ++rank) {
    starts.push_back(runs.start_of(rank));
  }
  return starts;
}

Shape own_shape(Shape shape, const Spread& spread) {
  (spread.dimension == Dimension::rows ? shape.rows : shape.cols) =
      std::max<Index>(spread.runs.own_rows(), 1);
  return shape;
}

class Sharder {
 public:
  explicit Sharder(const Graph& global)
      : global_(global),
        aliases_(std::make_shared<Aliases>(global.aliases->of_own_rows())),
        local_{global.job, aliases_, global.pool, {}, global.rewrites},
        placements_(*global.aliases) {}

  Graph graph() && {
    for (Store store : global_.stores) {
      assignment_ = store.assignment;
      const Region::Split* split = global_.job[assignment_].destination->split();
      if (split != nullptr && store.into) {
        throw ShapeError("[split] a triangle of a split array cannot be assigned to");
      }
      store.value = split != nullptr ? own_part(store.value, {Dimension::rows, split->runs})
                                     : whole(store.value);
      if (split != nullptr && split->runs.own_rows() == 0) {
        add_store(store.value, temporary_for(store.value));
      } else {
        local_.stores.push_back(store);
      }
    }
    return std::move(local_);
  }

 private:
  // The value, on every rank.
  Expr whole(Expr x) {
    if (const auto known = wholes_.find(x.unflipped()); known != wholes_.end()) {
      return known->second.flipped(x.flip());
    }
    const Expr value = whole_node(x.unflipped());
    return wholes_.emplace(x.unflipped(), value).first->second.flipped(x.flip());
  }

  Expr whole_node(Expr x) {
    const std::optional<SplitForm>& form = placements_.form_of(x);
    // Storing a 16-bit formula would round it.
    if (!form || (is_half(x->type) && !x.is(Operation::operand))) {
      return map_children(x, [&](Expr child) { return whole(child); });
    }
    if (form->result == SplitForm::Result::partial) {
      return x.replaced_by(merged(x, *form));
    }
    const Flip upright{.transposed = form->spread.dimension == Dimension::cols};
    const Expr own = own_part(x, form->spread).flipped(upright);
    local_.note(Rewrite::Kind::gathering, text("every rank gets all of a ", x.shape(), " value"));
    return x.replaced_by(gathered(own, own.rank(), starts_of(form->spread.runs), form->spread.runs)
                             .flipped(upright));
  }

  // This rank's run of the value.
  Expr own_part(Expr x, const Spread& wanted) {
    const Expr node = x.unflipped();
    const Spread spread = wanted.flipped(x.flip());
    auto& known = parts_[node];
    const auto found = std::ranges::find(known, spread, &std::pair<Spread, Expr>::first);
    if (found != known.end()) {
      return found->second.flipped(x.flip());
    }
    const Expr part = own_part_of_node(node, spread);
    return known.emplace_back(spread, part).second.flipped(x.flip());
  }

  Expr own_part_of_node(Expr x, const Spread& spread) {
    const Shape shape = own_shape(x.shape(), spread);
    const std::optional<Spread> natural = placements_.spread_of(x);
    if (x.is(Operation::operand) && natural == spread) {
      const Expr own = x.make({Operation::operand, x->type, x.rank(), shape, {}, x->parameter});
      return spread.runs.own_rows() > 0 ? own : zeros_like(own);
    }
    if (!x.is(Operation::operand) && natural && natural->dimension == spread.dimension) {
      return on_own_children(x, placements_.form_of(x).value(), spread, shape);
    }
    const Index first = spread.runs.own_rows() > 0 ? spread.runs.own_start() : 0;
    const bool has_rows = spread.dimension == Dimension::rows;
    return part_of(whole(x), x.rank(), {shape, has_rows ? first : 0, has_rows ? 0 : first});
  }

  Expr on_own_children(Expr x, const SplitForm& form, const Spread& spread, Shape shape) {
    GraphNode node{x->operation, x->type, x.rank(), shape, {}, x->parameter, x->working};
    node.serial = x->serial;
    for (std::size_t k = 0; k < form.children.size(); ++k) {
      const std::optional<Dimension> dimension = form.children[k];
      node.children.push_back(dimension ? own_part(x[k], spread.along(*dimension)) : whole(x[k]));
    }
    // These parameters repeat a shape, or tell of the whole result.
    if (auto* window = std::get_if<Window>(&node.parameter)) {
      window->shape = shape;
    } else if (auto* picking = std::get_if<Picking>(&node.parameter)) {
      picking->shape.rows = node.children[1].shape().rows;
    } else if (auto* symmetries = std::get_if<Symmetries>(&node.parameter);
               symmetries != nullptr && form.result == SplitForm::Result::in_runs) {
      *symmetries = {};
    }
    return x.make(std::move(node));
  }

  // Sums are added in place. Any other reduction runs again, on a row of results from each rank.
  Expr merged(Expr x, const SplitForm& form) {
    const RankRuns& runs = form.spread.runs;
    if (x.is(Operation::scatter)) {
      std::vector<Expr> children = x->children;
      children[0] = constant_like(x[0], 0);
      const Expr own = on_own_children(x.with_children(children), form, form.spread, x.shape());
      return applied(Function::add, x->type, {whole(x[0]), summed(own, runs)});
    }
    Expr own = on_own_children(x, form, form.spread, x.shape());
    const auto* reduction = std::get_if<Reduction>(&x->parameter);
    if (reduction == nullptr || reduction->reducer == Reducer::sum) {
      return summed(own, runs);
    }
    if (reduction->reducer == Reducer::mean) {
      const double share = static_cast<double>(runs.own_rows()) / static_cast<double>(runs.rows);
      const Expr weight = scalar_beside(x, share, real_type(x->type));
      return summed(applied(Function::multiply, x->type, {own, weight}), runs);
    }
    std::vector<Index> starts{0};
    for (int rank = 0; rank < runs.group->size; ++rank) {
      starts.push_back(starts.back() + (runs.start_of(rank + 1) > runs.start_of(rank) ? 1 : 0));
    }
    own = own.flipped({.transposed = own.shape().rows > 1});
    const Expr results = gathered(own, Rank::matrix, starts, runs)
                             .flipped({.transposed = form.spread.dimension == Dimension::cols});
    return reduction_of({results}, *reduction, x->type, x.rank(), x.shape());
  }

  Expr summed(Expr own, const RankRuns& runs) {
    if (runs.own_rows() == 0) {
      add_store(own, temporary_for(own));
      own = constant_like(own, 0);
    }
    const RegionId sum = temporary_for(own);
    add_store(own, sum, Exchange{Exchange::Kind::sum, runs.group, sum});
    return load_of(sum, own, own.rank());
  }

  Expr gathered(Expr own, Rank rank, const std::vector<Index>& starts, const RankRuns& runs) {
    const RegionId all =
        aliases_->add_temporary({starts.back(), own.shape().cols}, own->type, row_major);
    const bool has_rows = runs.own_rows() > 0;
    const Index top = starts[static_cast<std::size_t>(runs.group->rank)];
    add_store(own,
              has_rows ? aliases_->add_rows_of(all, top, own.shape().rows) : temporary_for(own),
              Exchange{Exchange::Kind::gather, runs.group, all, starts, has_rows});
    return load_of(all, own, rank);
  }

  Expr zeros_like(Expr x) {
    const RegionId zeros = temporary_for(x);
    add_store(constant_like(x, 0), zeros);
    return load_of(zeros, x, x.rank());
  }

  RegionId temporary_for(Expr x) { return aliases_->add_temporary(x.shape(), x->type, col_major); }

  void add_store(Expr value, RegionId temporary, std::optional<Exchange> then = {}) {
    local_.stores.push_back({.assignment = assignment_,
                             .value = value,
                             .temporary = temporary,
                             .exchange = std::move(then)});
  }

  [[nodiscard]] Expr load_of(RegionId temporary, Expr neighbour, Rank rank) const {
    const Region& region = *(*aliases_)[temporary].region;
    return neighbour.make(
        {Operation::operand, region.type(), rank, region.shape(), {}, Load{temporary, 0, false}});
  }

  const Graph& global_;
  std::shared_ptr<Aliases> aliases_;
  Graph local_;
  Placements placements_;
  std::size_t assignment_ = 0;
  std::map<Expr, Expr> wholes_;
  std::map<Expr, std::vector<std::pair<Spread, Expr>>> parts_;
};

}  // namespace

Graph shard(const Graph& graph) {
  return group_of(graph.job) != nullptr ? Sharder(graph).graph() : graph;
}

}  // namespace lazuli::detail
