// What one loop can take in. Any elementwise work fits, so the question is of reductions and
// products.
#pragma once

#include <lazuli/codegen/steps/loop_builder.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

#include <set>

namespace lazuli::detail {

// A loop, as far as it has been filled.
struct LoopSoFar {
  Shape shape;
  // An element in hand is not the loop's own under a view, nor among the terms of a reduction.
  bool is_closed = false;
  bool has_terms = false;                 // of a reduction, under no view
  std::optional<Triangle> triangle = {};  // that alone is written
  std::optional<Fold> fold = {};
  std::set<Expr> reductions = {};
  std::size_t accumulators = 0;
  // A loop that writes its group's target can become the epilogue of one product or scan instead.
  std::optional<Expr> root = {};
  std::optional<Expr> core = {};

  [[nodiscard]] bool accepts(const Fold& next, std::size_t its_accumulators = 1) const {
    return !is_closed && !triangle && !core && next.result == shape &&
           accumulators + its_accumulators <= most_accumulators &&
           (!fold || (fold->terms == next.terms && fold->simplest() == next.simplest() &&
                      fold->sparse == next.sparse));
  }

  [[nodiscard]] bool can_follow(Expr next) const {
    return root && next.shape().count == shape.count && !fold && (!core || core == next);
  }

  // Returns whether the loop has the reduction now.
  bool take(Expr reduction, const Fold& next, std::size_t its_accumulators = 1) {
    if (!is_closed && reductions.contains(reduction)) {
      return true;
    }
    if (!accepts(next, its_accumulators)) {
      return false;
    }
    fold = next;
    reductions.insert(reduction);
    accumulators += its_accumulators;
    return true;
  }
};

}  // namespace lazuli::detail
