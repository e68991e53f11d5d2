// Shallow products and tables of distances, which a loop on a GPU computes in its registers.
#include <lazuli/codegen/passes/group/grouper.hpp>

namespace lazuli::detail {

bool suits_pairs(Expr x, const Planning& planning) {
  const bool is_product = x.is(Operation::matmul);
  if ((!is_product && !x.is(Operation::distances)) || !planning.allows_gpu_kernels() ||
      !is_blas_type(x->type) || is_complex(x->type)) {
    return false;
  }
  const auto is_dense = [&](Expr factor) {
    return factor->type == x->type && kind_of(factor) == FactorKind::dense &&
           !factor.is(Operation::wrap) && !factor.band();
  };
  const Index depth = x[0].shape().cols;
  return std::ranges::all_of(x->children, is_dense) &&
         (is_product ? is_product_faster_in_pairs(x->type, x.shape(), depth)
                     : are_distances_faster_in_pairs(x.shape(), depth));
}

Expr pairs_in_loop(Expr x, Grouper& grouper) {
  const bool is_product = x.is(Operation::matmul);
  const Expr a = grouper.as_array(x[0]);
  const Expr b = grouper.as_array(x[1]).flipped({.transposed = is_product});
  return x.make({Operation::pairwise, x->type, x.rank(), x.shape(),
                 x.flip().transposed ? std::vector{b, a} : std::vector{a, b},
                 is_product ? Function::multiply : Function::subtract});
}

}  // namespace lazuli::detail
