// Where the values of a graph lie, if each is computed where its operands are.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>

namespace lazuli::detail {

// Each rank has a run of a value's rows, or of its columns.
struct Spread {
  Dimension dimension;
  RankRuns runs;

  [[nodiscard]] Spread flipped(Flip flip) const {
    const Dimension other = dimension == Dimension::rows ? Dimension::cols : Dimension::rows;
    return {flip.transposed ? other : dimension, runs};
  }
  [[nodiscard]] Spread along(Dimension another) const { return {another, runs}; }

  bool operator==(const Spread&) const = default;
};

// How a node is computed in parts. Each child is either spread, or whole on every rank.
struct SplitForm {
  enum class Result : std::uint8_t {
    in_runs,  // each rank computes a run of it
    partial,  // each computes all of it from its own terms, and those results have to be merged
  };

  Result result;
  Spread spread;  // of the result, or of the terms
  std::vector<std::optional<Dimension>> children;
};

class Placements {
 public:
  explicit Placements(const Aliases& aliases) : aliases_(aliases) {}

  // Of the node, without its flip. There is none if it reads no split array, or has to gather.
  const std::optional<SplitForm>& form_of(Expr x);
  std::optional<Spread> spread_of(Expr x);

 private:
#define LAZULI_RULE(name) std::optional<SplitForm> by_##name(Expr x);
  LAZULI_SHARDINGS(LAZULI_RULE)
#undef LAZULI_RULE

  // If that child is spread along that dimension.
  std::optional<RankRuns> runs_of(Expr child, Dimension dimension);

  const Aliases& aliases_;
  std::map<Expr, std::optional<SplitForm>> forms_;
};

// The dimension along which a vector runs.
inline Dimension length_of(Expr vector) {
  return vector.rank() == Rank::row ? Dimension::cols : Dimension::rows;
}

}  // namespace lazuli::detail
