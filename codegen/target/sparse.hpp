// How the kernels for sparse matrices share out their rows.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// Whether the rows are so alike, and so many, that none holds up the others. If they are not, they
// are cut into tiles.
bool has_even_rows(const Sparsity& sparsity);

// Whether a product with a vector spends its time gathering from the L2 cache, at which cuSPARSE is
// a few per cent faster.
bool is_bound_by_gathers(const Sparsity& sparsity);

// The threads that share an even row's entries, and how many of those each has in flight.
struct RowTeam {
  int lanes;
  int depth;
};
RowTeam team_for_rows(const Sparsity& sparsity);

// The terms of uneven rows pass through shared memory, and each lane has so many at a time.
int terms_in_a_run(Index bytes_of_each);

// How many tiles of core/sparse/tiles.hpp are taken as one: by a warp, which goes through them for
// so many groups of columns, or by so many threads that share the columns.
int tiles_for_a_warp(const Sparsity& sparsity, Index groups, const Machine& machine);
int tiles_for_a_team(const Sparsity& sparsity, Index threads, const Machine& machine);

// Whether a row-major copy of X costs less than gathering its elements one by one.
bool pays_to_turn(const SparseProduct& call);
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
