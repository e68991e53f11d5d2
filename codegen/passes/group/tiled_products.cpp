// Products whose kernel takes in the formulas on their factors, and the loop that follows them.
#include <lazuli/codegen/passes/group/grouper.hpp>

#include <lazuli/codegen/passes/rows.hpp>
#include <lazuli/codegen/routines/tiled/tiled_product.hpp>
#include <lazuli/codegen/target/costs.hpp>

#include <ranges>

namespace lazuli::detail {
namespace {

// In how many places the stores read each node, as far as telling one from more.
std::map<Expr, int> uses_under(const std::vector<Expr>& roots) {
  std::map<Expr, int> uses;
  for (const Expr root : roots) {
    ++uses[root.unflipped()];
  }
  const std::vector<Expr> nodes = nodes_of(roots);
  for (const Expr x : std::views::reverse(nodes)) {
    for (const Expr child : x->children) {
      uses[child.unflipped()] += std::min(uses[x], 2);
    }
  }
  return uses;
}

bool has_several_readers(Expr node, const Grouper& grouper) {
  std::optional<std::map<Expr, int>>& uses = grouper.uses;
  if (!uses) {
    uses = uses_under(grouper.roots);
  }
  const auto found = uses->find(node.unflipped());
  return found != uses->end() && found->second > 1;
}

// `order` has decided which products of matrices to store for several readers. One of batches is
// always stored for them.
bool can_take(const LoopSoFar& loop, Expr product, const Grouper& grouper) {
  return loop.can_follow(product) &&
         (!product.is(Operation::batch_product) || loop.root == product ||
          !has_several_readers(product, grouper));
}

}  // namespace

bool suits_tiles(Expr term, const Grouper& grouper, const LoopSoFar* epilogue) {
  const Expr core = core_of(term);
  const bool has_members = core.is(Operation::batch_product);
  if (!has_members && (!core.is(Operation::matmul) || term.rank() != Rank::matrix)) {
    return false;
  }
  const Multiplication product(core, grouper.planning);
  const auto [rows, cols, count] = product.shape();
  const bool has_other_kernel =
      has_members ? std::max({rows, cols, product.depth()}) <= largest_fused_member
                  : product.suits_thin() && !grouper.planning.machine.forced_kernel;
  if (product.is_solve() || is_mostly_zeros(product.a) || is_mostly_zeros(product.b) ||
      has_other_kernel) {
    return false;
  }
  ProductWork work = product.work();
  const auto save_a_pass_over = [&](Expr x) {
    work.bytes_saved += 2 * x.shape().size() * size_of(computed_type(work.type));
  };
  for (const Expr factor : {product.a, product.b}) {
    // A pass on a 16-bit factor is not saved, but only moved.
    if (is_formula(factor) && !factor.is(Operation::wrap) && !is_half(work.type)) {
      save_a_pass_over(factor);
    }
    work.alignment = std::min(work.alignment, alignment_of_lines(grouper.expected_array(factor)));
  }
  if (tiling_beats_vendor(work, grouper.planning)) {
    return true;
  }
  if (epilogue == nullptr || !can_take(*epilogue, core, grouper)) {
    return false;
  }
  save_a_pass_over(core);
  return tiling_beats_vendor(work, grouper.planning);
}

Expr tiles_in_loop(Expr term, LoopSoFar& loop, Grouper& grouper) {
  if (is_scaling(term)) {
    return map_children(term, [&](Expr child) {
      return child.rank() == term.rank() ? grouper.in_loop(child, loop)
                                         : grouper.in_other_loop(child);
    });
  }
  if (!can_take(loop, term, grouper)) {
    return grouper.as_array(term, computed_type(term->type));
  }
  loop.core = term;
  const Multiplication product(term, grouper.planning);
  // A formula on a 16-bit factor is stored first. If it has a product, that one's kernel can do it.
  const auto as_factor = [&](Expr factor) {
    const bool follows_a_product =
        is_half(factor->type) && factor.is(Role::pointwise) && !products_in(factor).empty();
    return follows_a_product ? grouper.as_array(factor) : grouper.as_prologue(factor);
  };
  return term.make({Operation::tiled_product,
                    term->type,
                    term.rank(),
                    term.shape(),
                    {as_factor(product.a), as_factor(product.b)},
                    product.symmetries});
}

}  // namespace lazuli::detail
