// The state of the pass `emit`, and the functions that its files give each other.
#pragma once

#include <lazuli/codegen/graph/facts.hpp>
#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/codegen/routines/solver/factorise.hpp>
#include <lazuli/codegen/routines/tiled/tiled_product.hpp>
#include <lazuli/codegen/steps/members.hpp>
#include <lazuli/codegen/steps/source.hpp>

#include <map>

namespace lazuli::detail {

// The array that a group writes. One value that the group reads may be stored there first, and is
// then read in place.
using Spare = std::optional<ArrayRef>;

class Emitter {
 public:
  Emitter(const Graph& of, PlanData& into) : graph(of), plan(into) {}

  void emit_store(const Store& store);

  // Adds the steps of the group that has this root, after those of what it reads.
  void emit_group(Expr root, const ArrayRef& target);
  void emit_sum(Expr root, const ArrayRef& target);
  void emit_loop(Expr root, const ArrayRef& target, Label label, Spare spare);
  void emit_tiles(Expr root, const ArrayRef& target, Spare spare);
  void emit_scan(Expr root, const ArrayRef& target, Spare spare);

  // These add a value's steps the first time that it is asked for.
  ArrayRef emit_array(Expr x, Spare& spare);
  ArrayRef emit_array(Expr x);
  StructuredRef emit_structured(Expr wrapper);
  Source emit_source(Expr x);
  const Source& emit_transform(Expr x, Spare& spare);
  Factors& emit_factors(Expr x, Spare& spare);
  // The same, except that all but the pivots may be missing.
  Factors& emit_pivots(Expr x);
  // A plain array of that type, which is x's own if it has one. Else x is written to the room.
  ArrayRef emit_plain_array(Expr x, ElementType type, const std::optional<ArrayRef>& room = {});
  // A failure with that cause, if the stored scalar is positive.
  void emit_check(Expr count, Cause cause);
  // For a pick or a scatter. Returns whether it has indices to check.
  bool emit_index_check(Expr x);

  // The spare if it fits, which is then taken, or else a temporary.
  ArrayRef room_for(ElementType type, Shape shape, Spare& spare);
  // viewed(), from a copy if a reshape needs one.
  ArrayRef emit_view(Expr view, const ArrayRef& child);

  const Graph& graph;
  PlanData& plan;
  // Members that would otherwise be too large to stay there. It is found when a batch first asks.
  std::optional<bool> factorises_on_chip;
  // They are counted when a solve first asks, since a capture may have thousands of solves.
  std::optional<std::map<Expr, Index>> uses_of_factors;

 private:
  Value emit_result(Expr root, const ArrayRef& target, LoopBuilder& loop, Spare& spare);
  ArrayRef emit_new_array(Expr x, Spare& spare);
  ArrayRef emit_members(Expr x, Spare& spare);
  [[nodiscard]] Spare spare_in(const ArrayRef& target) const;

  const Store* store_ = nullptr;
  bool reads_destination_ = false;  // of that store
  std::map<Expr, ArrayRef> arrays_;
  std::map<Expr, Source> transforms_;
  std::map<Expr, Factors> factors_;
  std::map<Expr, Factors> pivots_;
  std::set<Expr> checked_;
};

// elements.cpp: an element of x, in a loop that may store one of its inputs in the spare.
Value emit_element(Expr x, LoopBuilder& loop, Spare& spare, Emitter& emitter);
Value emit_element(Expr x, LoopBuilder& loop, Emitter& emitter);
// The layout of the first operand that is a batch, in an elementwise formula.
std::optional<Layout> layout_of_batch(Expr x, Emitter& emitter);

// generators.cpp, pairs.cpp, reductions.cpp and wrappers.cpp: the same, without the conjugation.
Value emit_generator(Expr x, LoopBuilder& loop, Emitter& emitter);
Value emit_outer_product(Expr x, LoopBuilder& loop, Emitter& emitter);
Value emit_pairwise(Expr x, LoopBuilder& loop, Emitter& emitter);
Value emit_reduction(Expr x, LoopBuilder& loop, Emitter& emitter);
Value emit_wrapper(Expr x, LoopBuilder& loop, Emitter& emitter);

// indexing.cpp: the same, without any flip.
Value emit_remap(Expr x, LoopBuilder& loop, Emitter& emitter);
Value emit_pick(Expr x, LoopBuilder& loop, Emitter& emitter);
Value emit_search(Expr x, LoopBuilder& loop, Emitter& emitter);
Value emit_joined_members(Expr x, LoopBuilder& loop, Emitter& emitter);
Value emit_tap_sum(Expr x, LoopBuilder& loop, Emitter& emitter);
// Any formula that gathers has no use for copies of its batches.
Uneven way_with_members(Expr formula, Emitter& emitter);

// products.cpp
void emit_product(Expr call, const ArrayRef& target, Emitter& emitter);
TiledFactors emit_tiled_factors(Expr product, Emitter& emitter);

// routines.cpp
void emit_routine(Expr x, const ArrayRef& target, Emitter& emitter);

// sparse.cpp: the first two are as those of indexing.cpp.
Value emit_entries(Expr x, LoopBuilder& loop, Emitter& emitter);
Value emit_sampled(Expr x, LoopBuilder& loop, Emitter& emitter);
void emit_substitution(Expr x, const ArrayRef& target, Emitter& emitter);

// streamed.cpp
void emit_streamed(Expr x, const ArrayRef& target, Emitter& emitter);

// whole_solves.cpp: where the result is, if one kernel can do without stored factors.
std::optional<ArrayRef> emit_whole_solve(Expr x, const Spare& room, Emitter& emitter);
// Pivots whose product is the determinant, if that kernel takes the matrix of this `factorise`.
std::optional<ArrayRef> emit_pivots_of_band(Expr x, Emitter& emitter);

// solves.cpp
// Every solve is from the left, since X*inv(A) = (inv(A')*X')'. So op(X) = op(inverse)*op(B),
// where op is `orientation`.
struct LeftSolve {
  Expr inverse;
  std::optional<Expr> b;  // an inverse alone is inv(A)*I
  Flip orientation;
};
LeftSolve from_the_left(Expr x);
Factors emit_new_factors(Expr x, Spare& spare, Emitter& emitter);
// It works in the room if it can, and returns where the result is.
ArrayRef emit_solve(Expr x, const Spare& room, Emitter& emitter);
void emit_orthogonal_factor(Expr x, const ArrayRef& target, Emitter& emitter);
Value emit_piece(Expr x, LoopBuilder& loop, Spare& spare, Emitter& emitter);
Value emit_pivot_term(Expr x, LoopBuilder& loop, Emitter& emitter);

}  // namespace lazuli::detail
