// The figures here were measured on an H100 and an H200.
#include <lazuli/codegen/target/sparse.hpp>

#include <lazuli/core/sparse/tiles.hpp>

namespace lazuli::detail {
namespace {

using device::divide_up;

constexpr Index sector_bytes = 32;
constexpr Index short_row = 8;
constexpr Index middling_row = 32;
constexpr Index many_rows = 4096;

Index mean_row(const Sparsity& sparsity) {
  return divide_up(sparsity.nonzeros, sparsity.shape.rows);
}

Index entries_in_flight(const Sparsity& sparsity, Index lanes) {
  const Index longest_share = divide_up(sparsity.longest_row, lanes);
  const Index of_long_rows = mean_row(sparsity) >= 1024 && lanes == 32 ? 8 : 4;
  return longest_share <= short_row ? std::max<Index>(longest_share, 1) : of_long_rows;
}

// The rows are too few for a warp each. A block can have one if it does not take long, or if they
// are all alike. With many columns, tiles have enough work for each of their carries.
bool has_a_block_for_a_row(const SparseProduct& call) {
  const auto& [rows, cols, count] = call.rows.sparsity.shape;
  const Index mean = mean_row(call.rows.sparsity);
  const Index longest = call.rows.sparsity.longest_row;
  const bool has_few_columns = call.x.shape().cols * size_of(call.type) <= 2 * sector_bytes;
  return rows < many_rows && mean > middling_row &&
         (longest <= 512 || (has_few_columns && rows >= 128 && longest <= 2 * mean));
}

int joined_tiles(const Sparsity& sparsity, Index tiles_in_a_wave, Index fewest, Index most) {
  const Index waves = tile_count(sparsity.shape.rows, sparsity.nonzeros) / tiles_in_a_wave;
  return static_cast<int>(power_of_two_up_to(std::clamp(waves, fewest, most)));
}

}  // namespace

// Rows that are too few to fill the chip have to be short and in the L2 cache, since each warp
// waits for its loads.
bool has_even_rows(const Sparsity& sparsity) {
  const Index rows = sparsity.shape.rows;
  const Index longest = sparsity.longest_row;
  const bool are_quick = 2 * longest <= 3 * rows && sparsity.nonzeros <= 4'500'000;
  return longest <= middling_row * team_for_rows(sparsity).lanes ||
         ((rows >= many_rows || are_quick) && longest <= 4 * mean_row(sparsity));
}

// Short scattered rows get two lanes, since one lane's reads compete with its gathers for the
// cache.
RowTeam team_for_rows(const Sparsity& sparsity) {
  const Index mean = mean_row(sparsity);
  const Index of_short_rows = mean > 5 && !sparsity.is_stencil ? 2 : 1;
  const Index lanes =
      mean <= short_row ? of_short_rows : std::min<Index>(power_of_two_from(mean / 4 + 1), 32);
  return {static_cast<int>(lanes), static_cast<int>(entries_in_flight(sparsity, lanes))};
}

// The entries of a row that is fairly full share their sectors.
bool misses_the_first_cache(const ArrayRef& gathered, const Sparsity& sparsity) {
  return gathered.distinct_shape().cols * size_of(gathered.type) > 64 << 10 &&
         8 * mean_row(sparsity) < sparsity.shape.cols;
}

int terms_in_a_run(Index bytes_of_each, Gathers gathers) {
  return static_cast<int>(power_of_two_up_to(
      std::clamp<Index>(96 / bytes_of_each, 1, gathers == Gathers::yes ? 4 : 8)));
}

// A row gets as many threads as have six entries each. Where x misses the L1 cache, it gets no more
// than let all rows run at once: they then pass over x in step, and share its cache lines. Teams
// beat tiles unless the longest row would keep the others waiting.
std::optional<RowTeam> team_for_a_loop(const Sparsity& sparsity, Gathers gathers,
                                       const Machine& machine) {
  const Index rows = sparsity.shape.rows;
  const Index mean = mean_row(sparsity);
  const Index most = gathers == Gathers::yes ? 1024 * machine.multiprocessors / rows : 256;
  const Index lanes = power_of_two_up_to(std::clamp<Index>(std::min(mean / 6, most), 1, 256));
  const RowTeam team = lanes > 32 ? RowTeam{static_cast<int>(lanes), mean >= 32 * lanes ? 8 : 4}
                                  : team_for_rows(sparsity);
  const bool are_alike = rows >= 384 && 4 * sparsity.longest_row <= 5 * mean;
  const bool are_quick = sparsity.longest_row <= 16 * lanes;
  return has_even_rows(sparsity) || are_alike || are_quick ? std::optional(team) : std::nullopt;
}

// Streaming loads leave the cache to x. They lose if the matrix fits the L2 cache, where the next
// product would find it, or if a team is under a warp and so reads each cache line in several
// turns.
bool streams_its_entries(RowTeam team, const Sparsity& sparsity, Index bytes_of_each) {
  return team.lanes >= 32 && sparsity.nonzeros * bytes_of_each > 48'000'000;
}

// A multiprocessor can start only so many gathers in a cycle, so each should get the same number.
// Tiles differ in their gathers, because rows count as work too, so shorter ones even out better.
int tiles_for_a_loop(const Sparsity& sparsity, Gathers gathers, const Machine& machine) {
  const Index most = gathers == Gathers::yes ? 40 : 160;
  const Index in_all = divide_up(tile_count(sparsity.shape.rows, sparsity.nonzeros),
                                 resident_warps_for_tiles * machine.multiprocessors);
  return static_cast<int>(std::max<Index>(divide_up(in_all, divide_up(in_all + 1, most)), 2));
}

int tiles_for_a_warp(const Sparsity& sparsity, Index groups, const Machine& machine) {
  return joined_tiles(sparsity, divide_up(32 * machine.multiprocessors, groups), 2, 64);
}

int tiles_for_a_team(const Sparsity& sparsity, Index threads, const Machine& machine) {
  return joined_tiles(sparsity, divide_up(512 * machine.multiprocessors, threads), 1, 8);
}

// Small blocks spread a small product over more of the chip.
int threads_for_rows(Index all, const Machine& machine) {
  return all < 128 * machine.multiprocessors ? 64 : 256;
}

bool pays_to_transpose(const SparseProduct& call) {
  constexpr Index gathers_in_a_launch = 1 << 20;
  const Sparsity& sparsity = call.rows.sparsity;
  const bool runs_down_columns = sparsity.is_stencil && call.y.strided.col_stride != 1;
  return !call.x.lookup && call.x.strided.col_stride != 1 && !runs_down_columns &&
         2 * sparsity.nonzeros > sparsity.shape.cols &&
         sparsity.nonzeros * (call.x.shape().cols - 1) > gathers_in_a_launch;
}

// Both X and Y are copied, so each of their rows has to serve many entries.
Index columns_for_whole_runs(const SparseProduct& call) {
  const Sparsity& sparsity = call.rows.sparsity;
  const Index columns = call.x.shape().cols;
  const Index run = widest_access / size_of(call.type);
  const bool pays = !call.x.lookup && columns > 4 &&
                    sparsity.nonzeros >= 32 * (sparsity.shape.rows + sparsity.shape.cols) &&
                    sparsity.nonzeros * columns >= Index{1} << 23;
  return pays ? divide_up(columns, run) * run : columns;
}

SparseProduct::Sweep fastest_sweep(const SparseProduct& call) {
  using enum SparseProduct::Sweep;
  const Sparsity& sparsity = call.rows.sparsity;
  if (call.x.lookup || call.x.strided.col_stride != 1) {
    return columns;
  }
  const Index mean = mean_row(sparsity);
  if (has_a_block_for_a_row(call) ||
      (has_even_rows(sparsity) && (mean <= middling_row || 2 * sparsity.shape.rows >= many_rows))) {
    return rows;
  }
  const Index longest_mean = sparsity.nonzeros < 1 << 22 ? 2 * middling_row : 24;
  const Index few_bytes = mean <= longest_mean ? sector_bytes : sector_bytes / 2;
  return call.x.shape().cols * size_of(call.type) <= few_bytes ? columns : tiles;
}

Index columns_in_a_group(const SparseProduct& call) {
  const Index bytes = has_even_rows(call.rows.sparsity) ? 2 * sector_bytes : sector_bytes;
  return std::min({call.y.shape().cols, bytes / size_of(call.type), Index{8}});
}

RunTeam team_for_runs(const SparseProduct& call, Index widest_run) {
  const Sparsity& sparsity = call.rows.sparsity;
  const Index columns = call.y.shape().cols;
  const Index mean = mean_row(sparsity);
  const bool has_tiles = call.sweep == SparseProduct::Sweep::tiles;
  // A tile's team also waits for its carries, which takes too long with fewer than four threads.
  const Index width =
      has_tiles
          ? std::clamp<Index>(power_of_two_up_to(std::max<Index>(columns / 4, 1)), 1, widest_run)
          : widest_run;
  const Index all = columns / width;
  const Index most_runs = std::max<Index>(16 / (width * size_of(call.type)), 1);
  // Where Y is column-major, a warp needs enough rows to write whole sectors.
  const Index in_rows = most_runs == 1 ? 32 : 16;
  const Index most_across = call.y.strided.col_stride == 1 || mean > middling_row ? in_rows : 4;
  const Index in_a_group = divide_up(all, divide_up(all, most_across * most_runs));
  if (!has_tiles && mean <= short_row) {  // a thread needs all the work that it can get
    const Index across = divide_up(in_a_group, most_runs);
    return {width, divide_up(in_a_group, across), across, 1, entries_in_flight(sparsity, 1)};
  }
  const Index in_a_tile = mean > 2 * middling_row && columns <= 8 ? 4 : 8;
  // No shuffle joins a tile's team, so it needs no idle threads to make up a power of two.
  if (has_tiles && width == 1 && in_a_group > most_across && most_across == 16) {
    const Index runs = divide_up(in_a_group, 24);
    return {width, runs, std::max(divide_up(in_a_group, runs), most_across), 1, in_a_tile};
  }
  const Index across = std::min(power_of_two_from(in_a_group), most_across);
  const Index runs = divide_up(in_a_group, across);
  if (has_a_block_for_a_row(call)) {
    const Index filling = std::min((1 << 18) / sparsity.shape.rows, mean * across / 2);
    const Index share = std::clamp<Index>(power_of_two_up_to(filling), 64, 512) / across;
    return {width, runs, across, share, mean >= 24 * share && width == 1 ? 8 : 4};
  }
  if (has_tiles) {
    return {width, runs, across, 1, in_a_tile};
  }
  const Index share =
      std::clamp<Index>((mean <= middling_row ? 8 : 32) / across, 1, team_for_rows(sparsity).lanes);
  return {width, runs, across, share, entries_in_flight(sparsity, share)};
}

}  // namespace lazuli::detail
