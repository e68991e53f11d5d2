// Products whose kernel takes in the formulas on their factors, and the loop that follows them.
#include <lazuli/codegen/passes/group/grouper.hpp>

#include <lazuli/codegen/routines/tiled/tiled_product.hpp>
#include <lazuli/codegen/target/costs.hpp>

namespace lazuli::detail {

bool suits_tiles(Expr term, const Grouper& grouper, const LoopSoFar* epilogue) {
  const Expr core = core_of(term);
  if (!core.is(Operation::matmul) || term.rank() != Rank::matrix) {
    return false;
  }
  const Multiplication product(core, grouper.planning);
  const bool has_other_kernel = product.suits_thin() && !grouper.planning.machine.forced_kernel;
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
  if (epilogue == nullptr || !epilogue->can_follow(core)) {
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
  if (!loop.can_follow(term)) {
    return grouper.as_array(term, computed_type(term->type));
  }
  loop.core = term;
  return term.make({Operation::tiled_product,
                    term->type,
                    term.rank(),
                    term.shape(),
                    {grouper.as_prologue(term[0]), grouper.as_prologue(term[1])},
                    term->parameter});
}

}  // namespace lazuli::detail
