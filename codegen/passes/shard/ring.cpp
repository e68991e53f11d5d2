// Work that pairs each of a rank's lines with those of all the ranks. Their runs go round a ring,
// so a rank has only two at a time, and computes with one while the next arrives.
#include <lazuli/codegen/passes/shard/sharder.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail::sharding {
namespace {

// prepare(share) gives what adds the stores of that turn. It comes one turn early, which shows what
// has to travel meanwhile.
template <class Prepare>
void go_round(const Starts& starts, Sharder& sharder, const Prepare& prepare) {
  const std::size_t ring = ++sharder.rings;
  sharder.rounds.note(Rewrite::Kind::ring,
                      text("the ", starts.back(), " lines of a split value go round a ring"));
  std::function<void()> compute = prepare(Share{starts});
  for (int turn = 1; turn < sharder.group.size; ++turn) {
    std::function<void()> next = prepare(Share{starts, turn, ring});
    const std::vector<Transfer>& transfers = sharder.arrivals[{ring, turn}];
    sharder.rounds.add(transfers, ExchangePhase::start);
    std::exchange(compute, std::move(next))();
    sharder.rounds.add(transfers, ExchangePhase::finish);
  }
  compute();
}

Expr in_a_temporary(Expr value, Rounds& rounds) {
  const RegionId room = rounds.temporary(value.shape(), computed_type(value->type));
  rounds.add(rounds.store(value, room));
  return rounds.load(room, value.rank());
}

}  // namespace

Expr passed_round(Expr x, Dimension dimension, const Share& share, Sharder& sharder) {
  Rounds& rounds = sharder.rounds;
  const auto room_in = [&](const Share& turn, ElementType type) {
    return rounds.temporary(sharder.shape_of(x.shape(), Cut::along(dimension, turn)), type,
                            dimension);
  };
  RegionId before = 0;
  if (share.turn == 1) {
    const Expr own = sharder.part(x, Cut::along(dimension, {share.starts}));
    before = room_in({share.starts}, type_to_send(x));
    rounds.add(rounds.store(own, before));
  } else {
    const Expr held =
        sharder.part(x, Cut::along(dimension, {share.starts, share.turn - 1, share.ring}));
    before = (held.is(Operation::cast) ? held[0] : held).get<Load>().region;
  }
  const RegionId now = room_in(share, type_to_send(x));
  const int rank = sharder.group.rank;
  const int size = sharder.group.size;
  std::vector<Transfer>& transfers = sharder.arrivals[{share.ring, share.turn}];
  transfers.push_back({Passing::receive, now, {}, (rank + size - 1) % size});
  transfers.push_back({Passing::send, before, {}, (rank + 1) % size});
  return finished_result(x, {rounds.load(now, x.rank())});
}

std::optional<Expr> summed_round_a_ring(Expr x, const Cut& cut, Sharder& sharder) {
  Placements& placements = sharder.placements;
  const std::optional<SplitTerms> terms =
      std::holds_alternative<Picking>(x->parameter) || multiplies_floats(x)
          ? std::nullopt
          : placements.split_terms_of(x);
  if (!terms || has_empty_run(terms->starts) ||
      has_empty_run(cut.share_of(cut.dimensions().front()).starts)) {
    return std::nullopt;
  }
  // A vector alone is small beside a rank's rows of a matrix, so it is gathered.
  const auto is_a_split_matrix = [&](const Link& link) {
    const Shape shape = x[link.child].shape();
    return std::min(shape.rows, shape.cols) > 1 &&
           placements.runs_of(x[link.child], link.dimension);
  };
  if (std::ranges::none_of(terms->links, is_a_split_matrix) ||
      !std::ranges::all_of(x->children,
                           [&](Expr child) { return placements.suits_a_ring(child); })) {
    return std::nullopt;
  }
  Partials total;
  go_round(terms->starts, sharder, [&](const Share& share) {
    return [&, more = partial_results(x, cut, *terms, share, sharder)] {
      total = total.empty() ? more : merged_results(x, total, more);
      for (Expr& result : total) {
        result = in_a_temporary(result, sharder.rounds);
      }
    };
  });
  return finished_result(x, total);
}

bool store_round_a_ring(const Store& store, const Cut& cut, Sharder& sharder) {
  const Expr value = store.value;
  const std::optional<Starts> columns = sharder.placements.runs_of(value, Dimension::cols);
  if (!columns || !cut[Dimension::rows] || has_empty_run(*columns) ||
      has_empty_run(cut.share_of(Dimension::rows).starts) || value.rank() != Rank::matrix ||
      !sharder.placements.suits_a_ring(value)) {
    return false;
  }
  Rounds& rounds = sharder.rounds;
  Store tile = store;
  if (sharder.global.reads_destination(store, value) || sharder.must_wait_for(value)) {
    tile.temporary =
        rounds.temporary(sharder.shape_of(value.shape(), cut), computed_type(value->type));
  }
  go_round(*columns, sharder, [&](const Share& share) {
    Cut both = cut;
    both[Dimension::cols] = share;
    tile.value = sharder.part(value, both);
    tile.lines = {Dimension::cols, share.run_for(sharder.group.rank)};
    return [&rounds, tile] { rounds.add(tile); };
  });
  if (tile.temporary) {
    Store copy = store;
    copy.value = rounds.load(*tile.temporary, Rank::matrix);
    rounds.add(copy);
  }
  return true;
}

}  // namespace lazuli::detail::sharding
