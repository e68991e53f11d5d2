// The passes, in the order in which pipeline.cpp runs them.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/codegen/target/costs.hpp>

namespace lazuli::detail {

// Runs them all on a job whose shapes and devices have been checked. It launches nothing. With a
// trace, it verifies and prints what each pass gives.
PlanData make_plan(Job job, const Planning& planning, std::ostream* trace = nullptr);

// Makes one graph of a job's trees. An assignment to an empty array has no store.
Graph import_job(Job job);

// Replaces each gradient by its formula, in reverse mode. No later pass knows of gradients.
Graph differentiate(Graph graph);

// Runs the later passes on a candidate, and says what it would cost.
using Judge = Estimate (*)(const Graph& graph, const Planning& planning);

// Puts a store's value in place of its later loads, where that pays. A store that nothing can read
// any more is then dropped.
Graph forward(Graph graph, const Planning& planning, Judge judge);

// Applies the identities that always pay. Afterwards no term vanishes, each product is a flat list
// of factors with its coefficients outside, and whatever solves with a matrix reads its
// `factorise`.
Graph simplify(Graph graph, Order order);
// A value needs this part of that again when its products have changed.
Expr with_flat_products(Expr x, Order order);

// Leaves no product with more than two factors. Whether to share one, or to multiply a sum out,
// depends on the other statements too. So each such rewrite is tried, and judged.
Graph order(Graph graph, const Planning& planning, Judge judge);

// Leaves this rank's share of a job that has split arrays, with the collectives that it needs. The
// passes before it see the whole arrays, so they decide alike on every rank.
Graph shard(const Graph& graph, Checks checks);
// The same work, for costing before that pass: one rank would not form the Q of a split QR.
Graph as_on_one_rank(Graph graph);
// Whether the rows of its formula, or its members, come from a split array.
bool has_split_result(const Assignment& assignment);

// Has the products, reductions and solves of formulas of sparse matrices visit only their entries.
Graph sample(Graph graph);

// Uses each tile of a product up on chip, where all that is wanted of it is small: a reduction, the
// best of each line, or another product.
Graph stream(Graph graph, const Planning& planning, Judge judge);

// Computes any other huge product of that kind a block at a time.
Graph block(Graph graph, const Planning& planning, Judge judge);

// Decides what is stored. It starts from each store, and takes producers in for as long as a
// skeleton or a vendor's call accepts them. Where none does, it puts a `stored` node.
Graph group(Graph graph, const Planning& planning);

// Turns groups into steps. It follows what `group` and the tables of select.cpp have decided.
struct Emitted {
  PlanData plan;
  std::vector<std::size_t> ends;  // of each store's steps
};
Emitted emit(const Graph& graph, const Planning& planning);

// Gives a store a temporary if its steps could read an operand after writing over it, or write the
// destination while a check could still fail. It judges finished steps, so that no other pass has
// to get overlap right. Returns whether all could stay as they were.
bool place(const Emitted& emitted, Graph& graph);
// One wait serves all of a statement's checks. But a batch is written even if some members fail.
void add_waits(Emitted& emitted, const Graph& graph);

// Joins finished steps into fewer kernels, whichever statements or routines they came from: loops
// that run side by side, and the runs of steps that a skeleton can keep on chip.
void merge(PlanData& plan);

// Drops what nothing reads: whole steps, and single outputs of joint kernels.
void prune(Steps& plan);

// Orders each loop, and gives the temporaries their offsets in one block. Two share memory unless
// some step has both alive.
void finish(PlanData& plan);

}  // namespace lazuli::detail
