// Turns a graph of whole arrays into one rank's share of the work, statement by statement.
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/passes/shard/sharder.hpp>

namespace lazuli::detail::sharding {
namespace {

bool has_a_check(Expr x) {
  const auto* picking = std::get_if<Picking>(&x->parameter);
  return may_fail_alone(x) || x.is(Operation::factorise) || x.is(Operation::kept_inverse) ||
         x.is(Operation::thin_qr) || (picking != nullptr && picking->indices == Indices::checked);
}

}  // namespace

Sharder::Sharder(const Graph& its_global, Checks checks)
    : global(its_global),
      group(*group_of(global.job)),
      placements(global),
      rounds(global),
      checks_(checks) {
  for (const Expr x : nodes_of(global)) {
    if (entry_of(x->operation).sharding == Sharding::shifting) {
      shifts.emplace(x[0], x);
    }
  }
}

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
    store.value = rewritten_from_root(with_plane_convolutions(store.value, placements),
                                      [&](Expr x) { return easier_to_split(x, placements); });
  }
  return sharding::Sharder(global, checks).graph();
}

}  // namespace lazuli::detail
