#include <lazuli/codegen/passes/differentiate/rules.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/core/error.hpp>

namespace lazuli::detail {
namespace calculus {
namespace {

constexpr std::array rules{
#define LAZULI_RULE(name) &through_##name,
    LAZULI_DERIVATIVES(LAZULI_RULE)
#undef LAZULI_RULE
};

Symbol in_rank_of(Expr operand, Symbol x) {
  const bool repeats = x.rank() == Rank::scalar || operand.rank() == Rank::batch;
  return repeats ? x : in_shape(x, operand.rank(), operand.shape());
}

// A real operand takes the real part.
Symbol in_type_of(Expr operand, Symbol share) {
  if (is_complex(share->type) && !is_complex(operand->type)) {
    share = real(share);
  }
  return precision_of(share) == precision_of(operand)
             ? share.expr()
             : cast_to(in_precision(precision_of(operand), share->type), share);
}

// It goes down to the arrays, so that products keep their structure and can still be regrouped.
Expr with_finite_elements(Expr x) {
  if (x.rank() == Rank::scalar || is_integer(x->type) || x.is(Operation::generate) ||
      kind_of(x) == FactorKind::inverse || x.is(Operation::batch_inverse)) {
    return x;
  }
  if (x.is(Operation::product) || x.is(Operation::wrap) || x.is(Operation::diagmat) ||
      !linear_operands(x).empty()) {
    return map_children(x, with_finite_elements);
  }
  return x->facts.support ? x : where(isfinite(x), x, 0).expr();
}

// A node is made after its children. So the latest one that is pending has all of its adjoint.
Expr gradient_of(Expr f, Expr x, const Aliases& aliases) {
  Variable variable(x, aliases);
  std::map<Expr, Adjoint> pending;
  if (variable.moves(f)) {
    pending.emplace(f, Adjoint{scalar_beside(f, 1, precision_of(f))});
  }
  std::optional<Symbol> total;
  while (!pending.empty()) {
    const auto latest = pending.extract(std::prev(pending.end()));
    const Expr node = latest.key();
    if (node.is(Operation::operand)) {
      const Symbol share = variable.share_of(node, filled(latest.mapped().value, node));
      total = total ? *total + share : share;
    } else {
      Backward back(node, latest.mapped(), variable, pending);
      const auto rule = rules.at(static_cast<std::size_t>(entry_of(node->operation).derivative));
      rule(back);
    }
  }
  return total ? cast_to(x->type, *total) : constant_like(x, 0);
}

}  // namespace

void Backward::pass(Expr operand, const Adjoint& share) {
  if (!varies(operand)) {
    return;
  }
  Adjoint own{in_rank_of(operand, in_type_of(operand, share.value)), share.usage};
  if (own.usage) {
    own.usage->mask = in_rank_of(operand, own.usage->mask);
  }
  own = own.flipped(operand.flip());
  if (const auto [known, is_new] = pending_.try_emplace(operand.unflipped(), own); !is_new) {
    known->second = known->second.plus(own);
  }
}

// Only the gaps of `where` are followed this far, because that has a price in every layer below.
void Backward::pass(Expr operand, Symbol share) {
  const Usage nonzero{share != 0, Gaps::unchosen, false};
  pass(operand, Adjoint{share, has_unchosen() ? std::optional(nonzero) : std::nullopt});
}

Symbol Backward::guarded_factor(Expr x) const {
  return has_unchosen() ? with_finite_elements(x) : x;
}

Symbol Backward::guarded_adjoint() const {
  const Symbol g = whole_adjoint();
  return has_unchosen()
             ? where(g == 0 || isfinite(result), g, std::numeric_limits<double>::quiet_NaN())
             : g;
}

void through_copy(Backward& back) { back.pass(back.result[0], back.adjoint); }

void through_nothing(Backward& /*back*/) {
  throw Error(
      "[grad] it does not go through a decomposition, such as the SVD of lstsq and pinv: write "
      "solve(A, b), or hold the matrix fixed with stop_grad");
}

}  // namespace calculus

Graph differentiate(Graph graph) {
  const auto is_own = [](const TreeNode& node) {
    return node.operation == Operation::gradient || node.operation == Operation::stop_gradient;
  };
  for (Store& store : graph.stores) {
    if (std::ranges::none_of(graph.job[store.assignment].formula.tree.nodes, is_own)) {
      continue;
    }
    // From the leaves, so that a gradient inside another is a formula by then.
    store.value = rewritten_from_leaves(store.value, [&](Expr x) {
      return x.is(Operation::gradient)
                 ? std::optional(calculus::gradient_of(x[1], x[0], *graph.aliases))
                 : std::nullopt;
    });
    store.value = rewritten_from_leaves(store.value, [](Expr x) {
      return x.is(Operation::stop_gradient) ? std::optional(x[0]) : std::nullopt;
    });
  }
  return graph;
}

}  // namespace lazuli::detail
