// How the kernels for sparse matrices share out their rows.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// Whether the rows are so alike, and so many, that none holds up the others. If they are not, they
// are cut into tiles.
bool has_even_rows(const Sparsity& sparsity);

// The threads that share an even row's entries, and how many of those each has in flight.
struct RowTeam {
  int lanes;
  int depth;
};
RowTeam team_for_rows(const Sparsity& sparsity);

// A lane has so many terms of uneven rows at a time. Those that gather from the L2 cache want
// shorter runs.
enum class Gathers : bool { no, yes };
bool misses_the_first_cache(const ArrayRef& gathered, const Sparsity& sparsity);
int terms_in_a_run(Index bytes_of_each, Gathers gathers);

// In a loop over the entries, a long row gets several warps, so fewer rows fill the chip. Rows that
// get no team are cut into tiles.
std::optional<RowTeam> team_for_a_loop(const Sparsity& sparsity, Gathers gathers,
                                       const Machine& machine);
// Whether that loop marks the entries as not worth keeping in the cache.
bool streams_its_entries(RowTeam team, const Sparsity& sparsity, Index bytes_of_each);

// So many warps of a loop over uneven rows are on each multiprocessor.
inline constexpr int resident_warps_for_tiles = 32;

// How many tiles of core/sparse/tiles.hpp are taken as one: by a warp of that loop, by one that
// goes through them for so many groups of columns, or by so many threads that share the columns.
int tiles_for_a_loop(const Sparsity& sparsity, Gathers gathers, const Machine& machine);
int tiles_for_a_warp(const Sparsity& sparsity, Index groups, const Machine& machine);
int tiles_for_a_team(const Sparsity& sparsity, Index threads, const Machine& machine);

// Of a block whose threads each stay with one row, when there are so many in all.
int threads_for_rows(Index all, const Machine& machine);

// Whether a row-major copy of X costs less than gathering its elements one by one.
bool pays_to_transpose(const SparseProduct& call);
// The columns of X, with more of zeros where it pays to gather them 16 bytes at a time.
Index columns_for_whole_runs(const SparseProduct& call);
// Of our own.
SparseProduct::Sweep fastest_sweep(const SparseProduct& call);

// Those that a lane has in the sweep of columns.
Index columns_in_a_group(const SparseProduct& call);

// The sizes of a device::RowRuns, for the other two sweeps.
struct RunTeam {
  Index width;
  Index runs;
  Index across;
  Index share;
  Index depth;
};
RunTeam team_for_runs(const SparseProduct& call, Index widest_run);

}  // namespace lazuli::detail
