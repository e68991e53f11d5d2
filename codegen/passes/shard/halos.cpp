// Work that needs a few lines of the other ranks beside this one's own. Those and its own are put
// side by side in one temporary, and the usual kernel runs on that.
#include <lazuli/codegen/passes/shard/sharder.hpp>

namespace lazuli::detail::sharding {
namespace {

// A run may reach past the end, and then goes on from the start.
Halo halo_for(const std::vector<Run>& wanted, const Starts& held, int rank) {
  const Index lines = held.back();
  const auto add = [&](int needer, int holder, Index lap, std::vector<Halo::Piece>& pieces) {
    const Run piece =
        Run{wanted[needer].first - lap * lines, wanted[needer].count}.within(run_of(held, holder));
    if (piece.count > 0) {
      pieces.push_back({needer == rank ? holder : needer, piece});
    }
  };
  Halo halo;
  for (const Index lap : {0, 1}) {
    for (int peer = 0; peer < std::ssize(wanted); ++peer) {
      add(rank, peer, lap, halo.needed);
      if (peer != rank) {
        add(peer, rank, lap, halo.given);
      }
    }
  }
  return halo;
}

// This rank's run of those that are wanted of x.
Expr fetched(Expr x, Dimension dimension, const std::vector<Run>& wanted, Sharder& sharder) {
  const int rank = sharder.group.rank;
  const Starts held = sharder.placements.runs_of(x, dimension).value();
  bool is_all_at_hand = true;
  Share key{.starts = {}, .turn = Share::no_turn};
  for (int each = 0; each < std::ssize(wanted); ++each) {
    is_all_at_hand = is_all_at_hand && (wanted[each].count == 0 ||
                                        wanted[each].within(run_of(held, each)) == wanted[each]);
    key.starts.insert(key.starts.end(), {wanted[each].first, wanted[each].count});
  }
  if (is_all_at_hand) {
    const Run run = wanted[rank].count > 0
                        ? Run{wanted[rank].first - held[rank], wanted[rank].count}
                        : Run{0, 1};
    return lines_of(sharder.own_part(x, dimension), {dimension, run});
  }
  return sharder.once(x, Cut::along(dimension, key), [&] {
    return with_halo(sharder.own_part(x, dimension), {dimension, run_of(held, rank)},
                     halo_for(wanted, held, rank), sharder);
  });
}

// Line k of a part is line first + k*step of its child.
struct Stepping {
  Index first;
  Index step;

  [[nodiscard]] Run lines_under(Run run) const {
    const Index least = first + (step < 0 ? run.end() - 1 : run.first) * step;
    return run.count > 0 ? Run{least, (run.count - 1) * std::abs(step) + 1} : Run{};
  }
};

std::optional<Stepping> stepping_of(Expr x, Dimension dimension) {
  if (!x.is(Operation::part) || x.get<Window>().shear != 0) {
    return std::nullopt;
  }
  const auto& window = x.get<Window>();
  return flipped(dimension, x.flip()) == Dimension::rows ? Stepping{window.top, window.row_step}
                                                         : Stepping{window.left, window.col_step};
}

// A line of a shift or a stencil reads those from `least` to `most` places further on, in a
// source whose lines each stand so many times.
struct Stencil {
  Edge edge;
  Index least;
  Index most;
  Index repeats;
};

Stencil stencil_of(Expr x, Dimension dimension) {
  const AxisMap map = x.get<Remap>().along(dimension);
  const Index taps = x.is(Operation::remap) ? 1 : extent_along(dimension, x[1].shape());
  return {map.edge, map.offset - (taps - 1), map.offset, map.repeats};
}

// The short shifts of one value share a halo.
Stencil joint_stencil(Expr x, Dimension dimension, const Sharder& sharder) {
  const Index longest = 8 + extent_along(dimension, x.shape()) / sharder.group.size / 8;
  const auto is_short = [&](const Stencil& one) {
    return one.repeats == 1 && std::max(-one.least, one.most) <= longest;
  };
  const Stencil own = stencil_of(x, dimension);
  Stencil joint = own;
  const auto [first, last] = sharder.shifts.equal_range(x[0]);
  for (auto shift = first; shift != last; ++shift) {
    if (const Expr other = shift->second; other.shape() == x.shape()) {
      if (const Stencil more = stencil_of(other, dimension);
          more.edge == own.edge && is_short(more) && is_short(own)) {
        joint.least = std::min(joint.least, more.least);
        joint.most = std::max(joint.most, more.most);
      }
    }
  }
  return joint;
}

// The lines of a source that these positions read. If they go past an end, that is an end of these
// lines too, so the edge does the same there.
Run lines_read(Run positions, Edge edge, Index lines) {
  Index first = positions.first;
  Index last = positions.end() - 1;
  if (edge == Edge::wrap) {
    return positions.count < lines ? Run{(first % lines + lines) % lines, positions.count}
                                   : Run{0, lines};
  }
  if (edge == Edge::mirror) {
    std::tie(first, last) =
        std::pair{std::min(first, 2 * lines - 2 - last), std::max(last, -first)};
  }
  first = std::clamp<Index>(first, 0, lines - 1);
  return {first, std::clamp<Index>(last, 0, lines - 1) + 1 - first};
}

}  // namespace

Expr with_halo(Expr own, const Section& held, const Halo& halo, Sharder& sharder) {
  Rounds& rounds = sharder.rounds;
  const Dimension dimension = held.dimension;
  const ElementType type = type_to_send(own);
  const auto room_for = [&](Index count) {
    Shape shape = own.shape();
    size_along(dimension, shape) = count;
    return rounds.temporary(shape, type, dimension);
  };
  const auto of_own = [&](Run run) {
    return lines_of(own, {held.dimension, {run.first - held.run.first, run.count}});
  };
  Index count = 0;
  for (const Halo::Piece& piece : halo.needed) {
    count += piece.lines.count;
  }
  const RegionId all = room_for(count);
  std::vector<Store> stores;
  std::vector<Transfer> transfers;
  Run kept;         // of its own lines
  Index shift = 0;  // from those to where they lie now
  Index place = 0;
  for (const auto& [peer, run] : halo.needed) {
    const Section lines{dimension, {std::exchange(place, place + run.count), run.count}};
    if (peer != sharder.group.rank) {
      transfers.push_back({Passing::receive, all, lines, peer});
    } else {
      stores.push_back(rounds.store(of_own(run), all, lines));
      kept = run;
      shift = lines.run.first - run.first;
    }
  }
  for (const auto& [peer, run] : halo.given) {
    if (run.within(kept) == run) {
      transfers.push_back(
          {Passing::send, all, Section{dimension, {run.first + shift, run.count}}, peer});
    } else {
      stores.push_back(rounds.store(of_own(run), room_for(run.count)));
      transfers.push_back({Passing::send, stores.back().temporary.value(), {}, peer});
    }
  }
  rounds.exchange(stores.empty() ? std::vector{rounds.discarding(own)} : stores, transfers);
  Shape line = own.shape();
  size_along(dimension, line) = 1;
  return count > 0 ? rounds.load(all, own.rank()) : rounds.zeros(line, type, own.rank());
}

Expr in_other_runs(Expr x, Dimension dimension, const Starts& wanted, Sharder& sharder) {
  return finished_result(x, {fetched(x, dimension, runs_in(wanted), sharder)});
}

Expr upside_down_in_runs(Expr own, const Starts& held, const Starts& wanted, Sharder& sharder) {
  std::vector<Run> runs = runs_in(wanted);
  for (Run& run : runs) {
    run = Stepping{held.back() - 1, -1}.lines_under(run);
  }
  const int rank = sharder.group.rank;
  const Section rows{Dimension::rows, run_of(held, rank)};
  return upside_down(with_halo(own, rows, halo_for(runs, held, rank), sharder));
}

Expr lines_wanted(Expr x, Dimension dimension, const std::vector<Run>& wanted, Sharder& sharder) {
  const Run own = wanted[sharder.group.rank].count > 0 ? wanted[sharder.group.rank] : Run{0, 1};
  if (!sharder.placements.runs_of(x, dimension)) {
    return lines_of(sharder.whole(x), {dimension, own});
  }
  const std::optional<Stepping> steps = stepping_of(x, dimension);
  if (!steps) {
    return finished_result(x, {fetched(x, dimension, wanted, sharder)});
  }
  const Expr part = x.unflipped();
  dimension = flipped(dimension, x.flip());
  std::vector<Run> of_child;
  std::ranges::transform(wanted, std::back_inserter(of_child),
                         [&](Run run) { return steps->lines_under(run); });
  const Expr child = lines_wanted(part[0], dimension, of_child, sharder);
  Window window = part.get<Window>();
  size_along(dimension, window.shape) = own.count;
  (dimension == Dimension::rows ? window.top : window.left) =
      steps->step < 0 ? extent_along(dimension, child.shape()) - 1 : 0;
  return part_of(child, part.rank(), window).flipped(x.flip());
}

std::vector<Run> runs_at_hand(Expr x, Dimension dimension, Sharder& sharder) {
  const Run all{0, extent_along(dimension, x.shape())};
  const std::optional<Starts> starts = sharder.placements.runs_of(x, dimension);
  const std::optional<Stepping> steps = stepping_of(x, dimension);
  if (!starts || !steps || std::abs(steps->step) != 1) {
    return runs_in(starts.value_or(RankRuns{&sharder.group, all.count}.starts()));
  }
  std::vector<Run> runs = runs_at_hand(x.unflipped()[0], flipped(dimension, x.flip()), sharder);
  for (Run& run : runs) {
    const Index first = steps->step > 0 ? run.first - steps->first : steps->first + 1 - run.end();
    run = Run{first, run.count}.within(all);
  }
  return runs;
}

Expr shifted_with_halo(Expr x, Dimension dimension, const Starts& starts, Sharder& sharder) {
  const auto [edge, least, most, repeats] = joint_stencil(x, dimension, sharder);
  const Index lines = extent_along(dimension, x[0].shape());
  std::vector<Run> wanted;
  for (int rank = 0; rank < sharder.group.size; ++rank) {
    const Run run = run_of(starts, rank);
    const Index first = (run.first + least) / repeats;
    const Index last = (run.end() - 1 + most) / repeats;
    wanted.push_back(run.count > 0 ? lines_read({first, last + 1 - first}, edge, lines) : Run{});
  }
  GraphNode node{x->operation,
                 x->type,
                 x.rank(),
                 sharder.shape_of(x.shape(), Cut::along(dimension, {starts})),
                 {fetched(x[0], dimension, wanted, sharder)},
                 x->parameter};
  if (!x.is(Operation::remap)) {
    node.children = {in_memory(node.children.front()), sharder.whole(x[1])};
  }
  auto& remap = std::get<Remap>(node.parameter);
  remap.shape = node.shape;
  const Run read = wanted[sharder.group.rank];
  const bool begins_at_halo = edge == Edge::wrap && repeats == 1 && read.count < lines;
  remap.along(dimension).offset +=
      begins_at_halo ? -least : starts[sharder.group.rank] - read.first * repeats;
  const Expr own = x.make(std::move(node));
  return x.is(Operation::convolve2) ? in_its_fastest_form(own) : own;
}

}  // namespace lazuli::detail::sharding
