// Where the values of a graph lie, if each is computed where its operands are. Every rank finds the
// same.
#pragma once

#include <lazuli/codegen/passes/shard/rules.hpp>

namespace lazuli::detail::sharding {

// A node's terms, and the runs in which they lie.
struct SplitTerms {
  Links links;
  Starts starts;
};

class Placements {
 public:
  explicit Placements(const Graph& graph);

  // There are none if every rank needs all the lines of x's operands along that dimension.
  std::optional<Starts> runs_of(Expr x, Dimension dimension);
  // The dimension that has runs. Of two, it is the rows.
  std::optional<Dimension> split_dimension_of(Expr x);

  // The rest take a node without its flip. This is null if the node cannot be computed in such
  // runs.
  const Way* way_for(Expr x, Dimension dimension, const Starts& starts);
  const Links& links_of(Expr x, Dimension dimension) {
    return form_of(x).ways[dimension].value().links;
  }
  std::optional<SplitTerms> split_terms_of(Expr x);
  [[nodiscard]] const Region::Split* split_of(Expr operand) const;
  // Null unless the node is such a matrix.
  [[nodiscard]] const SplitSparse* sparse_of(Expr x) const;
  // The split matrix that a formula is elementwise work on, if it reads no other sparse one.
  std::optional<Expr> sparse_operand_in(Expr x);

  // Whether the Q and R of these factors are wanted, and not the reflectors.
  [[nodiscard]] bool forms_q(Expr factors) const { return with_q_.contains(factors); }
  // Whether x may be computed a tile at a time, and again for each use.
  bool suits_a_ring(Expr x);

  // Those of the batch whose failures name a member, if one is split.
  [[nodiscard]] const std::optional<Starts>& failing_members() const { return failing_members_; }

 private:
  const SplitForm& form_of(Expr x);
  std::optional<Starts> find_runs(Expr x, Dimension dimension);
  std::optional<Starts> runs_through(Expr x, const Links& links, Index lines);
  bool allows(Expr product, const Links& links);
  bool fits(Expr x, const Way& way, Dimension dimension, const Starts& starts);

  const Graph& graph_;
  std::set<Expr> with_q_;
  std::set<Expr> computed_once_;
  std::optional<Starts> failing_members_;
  std::map<Expr, SplitForm> forms_;
  std::map<std::pair<Expr, Dimension>, std::optional<Starts>> runs_;
  std::map<Expr, std::optional<Expr>> sparse_operands_;
};

// Each convolution with a split operand becomes a convolve2 of just the part that is used.
Expr with_plane_convolutions(Expr value, Placements& placements);

// Whether a check of it, on one rank's lines, can fail there and nowhere else.
bool may_fail_alone(Expr x);

}  // namespace lazuli::detail::sharding
