// What the files of the pass `shard` share. It takes values of the whole graph, and gives those of
// this rank's. Which exchanges it makes never depends on the rank.
#pragma once

#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/shard/placement.hpp>
#include <lazuli/codegen/passes/shard/rounds.hpp>

namespace lazuli::detail::sharding {

class Sharder {
 public:
  Sharder(const Graph& global, Checks checks);

  Graph graph() &&;

  // All of the value, and this rank's part of it.
  Expr whole(Expr x) { return part(x, {}); }
  Expr part(Expr x, const Cut& cut);
  // The part that this rank has anyway, along a dimension that has runs.
  Expr own_part(Expr x, Dimension dimension) {
    return part(x, Cut::along(dimension, {placements.runs_of(x, dimension).value()}));
  }

  // The node's work for that part, or for only those of its terms.
  Expr on_parts(Expr x, const Cut& cut, const SplitTerms* terms = nullptr,
                const Share& of_terms = {});
  [[nodiscard]] Shape shape_of(Shape whole, const Cut& cut) const;

  // Each rank's lines in turn. `own` has one line if this rank's run is empty.
  Expr gathered(Expr own, Dimension dimension, const Starts& starts, Rank rank);
  Expr combined(Passing how, Expr own, const Starts& of_terms);

  [[nodiscard]] bool has_lines(const Starts& starts) const {
    return run_of(starts, group.rank).count > 0;
  }
  // Whether a check in x has to stop the statement before it writes anything.
  [[nodiscard]] bool must_wait_for(Expr x) const;

  // Makes it once, and keeps its moment apart from that of the values beside it.
  Expr once(Expr x, const Cut& cut, const std::function<Expr()>& make);

  const Graph& global;
  const Communicator& group;
  Placements placements;
  Rounds rounds;
  std::multimap<Expr, Expr> shifts;  // all those of the graph, by the value that they shift
  // What each turn of each ring needs from the rank before.
  std::map<std::pair<std::size_t, int>, std::vector<Transfer>> arrivals;
  std::size_t rings = 0;

 private:
  void add_statement(Store store);
  Expr with_triangle_written(Store store);
  Expr whole_node(Expr x);
  Expr part_of_node(Expr x, const Cut& cut);
  std::optional<Expr> by_its_ways(Expr x, const Cut& cut);
  Expr own_part_of_leaf(Expr x, Dimension dimension, const Starts& starts);
  [[nodiscard]] Expr sliced(Expr value, const Cut& cut) const;

  Checks checks_;
  bool may_fail_alone_ = false;
  std::map<std::pair<Expr, Cut>, std::pair<Expr, Rounds::Moment>> known_;
};

Expr lines_of(Expr x, const Section& lines);
inline Expr upside_down(Expr x) { return part_of(x, x.rank(), upside_down_window(x.shape())); }
// That in which it is sent. Storing a 16-bit formula would round it.
inline ElementType type_to_send(Expr x) {
  return x.is(Operation::operand) ? x->type : computed_type(x->type);
}

// rewrites.cpp: the same value, in a form that needs less to be sent.
std::optional<Expr> easier_to_split(Expr x, Placements& placements);

// partials.cpp
// A node's results from some of its terms. A position comes after the element that it found.
using Partials = std::vector<Expr>;
Partials partial_results(Expr x, const Cut& cut, const SplitTerms& terms, const Share& share,
                         Sharder& sharder);
// Those of two sets of terms, as one.
Partials merged_results(Expr x, const Partials& some, const Partials& others);
Expr finished_result(Expr x, const Partials& all);
Expr merged_over_ranks(Expr x, const SplitTerms& terms, Sharder& sharder);
Expr scanned_over_ranks(Expr x, Dimension dimension, Sharder& sharder);

// Each rank that has terms gives one column of each table.
Starts one_for_each_run(const Starts& of_terms);
Partials gathered_tables(const Partials& columns, const Starts& starts, Sharder& sharder);

// running_products.cpp
inline bool multiplies_floats(Expr x) {
  const auto* reduction = std::get_if<Reduction>(&x->parameter);
  return reduction != nullptr && reduction->reducer == Reducer::prod && !is_integer(x->type);
}
Expr multiplied_over_ranks(Expr x, const SplitTerms& terms, Sharder& sharder);
Expr running_products_over_ranks(Expr x, Dimension dimension, Sharder& sharder);

// halos.cpp
// This rank's part of x, where those are not the runs in which it lies.
Expr in_other_runs(Expr x, Dimension dimension, const Starts& wanted, Sharder& sharder);
// The same for a view that counts its rows from the last, of which `own` has them as they lie.
Expr upside_down_in_runs(Expr own, const Starts& held, const Starts& wanted, Sharder& sharder);
// This rank's run of x, where each rank wants any that it likes.
Expr lines_wanted(Expr x, Dimension dimension, const std::vector<Run>& wanted, Sharder& sharder);
// A run for each rank, which together cover x and which take the least sending.
std::vector<Run> runs_at_hand(Expr x, Dimension dimension, Sharder& sharder);
Expr shifted_with_halo(Expr x, Dimension dimension, const Starts& starts, Sharder& sharder);
// `own` is this rank's run of a value. Returns the lines that the halo needs, or one of zeros.
Expr with_halo(Expr own, const Section& held, const Halo& halo, Sharder& sharder);

// convolutions.cpp
// This rank's convolve2 becomes a stencil or a convolution of vectors, if it is one.
Expr in_its_fastest_form(Expr convolution);
Expr convolved_over_ranks(Expr x, Dimension dimension, Sharder& sharder);

// sparse_products.cpp
// If x is a split sparse matrix times a split dense one, or the transpose of such a product.
std::optional<Expr> sparse_product_with_halo(Expr x, Dimension dimension, Sharder& sharder);
// The same for the transpose of the sparse matrix, if the cut deals out that one's rows.
std::optional<Expr> transposed_sparse_product(Expr x, const Cut& cut, Sharder& sharder);

// ring.cpp
// The run of x that has come round to this rank by that turn.
Expr passed_round(Expr x, Dimension dimension, const Share& share, Sharder& sharder);
// These do nothing, and say so, unless a ring suits the work.
std::optional<Expr> summed_round_a_ring(Expr x, const Cut& cut, Sharder& sharder);
bool store_round_a_ring(const Store& store, const Cut& cut, Sharder& sharder);

// tall.cpp
// If x is a piece of the factors of a tall split matrix, or a solve with them.
std::optional<Expr> from_tall_factors(Expr x, Sharder& sharder);
Expr own_rows_of_left_factor(Expr piece, Sharder& sharder);
Expr own_lines_of_least_norm(Expr product, Sharder& sharder);

}  // namespace lazuli::detail::sharding
