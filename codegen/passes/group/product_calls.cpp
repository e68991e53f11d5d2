// Products that one call computes, and solves.
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/graph/support.hpp>
#include <lazuli/codegen/passes/group/grouper.hpp>
#include <lazuli/codegen/steps/arrays.hpp>

namespace lazuli::detail {
namespace {

// The multiplication of a term, if a routine for dense factors can do it and apply the
// coefficients.
std::optional<Multiplication> dense_multiplication(Expr term, const Planning& planning) {
  if (!is_product_term(term) || !term_of(term).alpha()) {
    return std::nullopt;
  }
  const Multiplication product(core_of(term), planning);
  return product.is_solve() || product.structured_side() ? std::nullopt : std::optional(product);
}

Product expected_product(const Multiplication& product, const ProductTerm& term,
                         const ArrayRef& target, const Grouper& grouper) {
  const ArrayRef a = grouper.expected_array(product.a);
  // A factor that is a flip of the other is read from the same array.
  const auto symmetry = symmetry_between(product.b, product.a);
  const ArrayRef b = symmetry ? a.flipped(symmetry == Symmetry::symmetric ? transposing : adjoining)
                              : grouper.expected_array(product.b);
  return {term.alpha, a, b, term.beta, target};
}

// Both factors are stored whole, whatever their structure.
Expr dense_call(Expr matmul, ProductTerm term, Grouper& grouper, std::optional<Expr> third = {}) {
  std::vector children{grouper.as_array(matmul[0]), grouper.as_array(matmul[1])};
  if (third) {
    children.push_back(third->with_children({grouper.as_array((*third)[0])}));
  }
  return matmul.make({Operation::product_call, matmul->type, matmul.rank(), matmul.shape(),
                      std::move(children), std::move(term)});
}

std::optional<Expr> with_epilogue(Expr x, const ArrayRef& target, Grouper& grouper) {
  const Planning& planning = grouper.planning;
  if (!planning.machine.is_gpu() || planning.machine.quirks.epilogue_loses_nan ||
      !x.is(Operation::apply) || x.rank() != Rank::matrix ||
      !suits_vendor_epilogue(x.get<Function>(), x->type, planning.precision) ||
      x->type != target.type) {
    return std::nullopt;
  }
  const Expr sum = x.is(Function::add) ? x : x[0];
  const auto side = sum.is(Function::add) ? product_side(sum) : std::nullopt;
  const std::optional<Multiplication> product =
      side ? dense_multiplication(sum[*side], planning) : std::nullopt;
  if (!side || !product) {
    return std::nullopt;
  }
  // For 16-bit factors, cuBLASLt's epilogue costs nothing, and its product is the faster.
  if (!is_half(x->type) && suits_tiles(sum[*side], grouper)) {
    return std::nullopt;
  }
  const Expr bias = sum[1 - *side];
  // A thin product never stores a formula, which is worth more.
  const bool takes_formula =
      product->suits_thin() && (is_formula(product->a) || is_formula(product->b));
  if ((!bias.is(Operation::each_col) && !bias.is(Operation::each_row)) ||
      product->triangle_side() || takes_formula ||
      std::min({product->shape().rows, product->shape().cols, product->depth()}) == 1) {
    return std::nullopt;
  }
  const ProductTerm term{.alpha = term_of(sum[*side]).merged.value(),
                         .form = ProductTerm::Form::biased,
                         .activation = x.get<Function>()};
  if (!as_biased_gemm(expected_product(*product, term, target, grouper),
                      viewed(bias, grouper.expected_array(bias[0])), term.activation,
                      planning.precision)) {
    return std::nullopt;
  }
  return dense_call(core_of(sum[*side]), term, grouper, bias);
}

// x is a symmetric product, or a product plus its mirror image. `sign` is that of all of x.
std::optional<Expr> as_syrk(
    Expr x, double sign, const Coefficient& beta, const ArrayRef& target, Grouper& grouper,
    const std::function<bool(const Multiplication&, Expr term, Symmetry)>& is_wanted) {
  const auto of_sum = x.is(Function::add) ? symmetry_between(x[0], x[1]) : std::nullopt;
  const Expr product_term = of_sum ? x[0] : x;
  const std::optional<Multiplication> product =
      dense_multiplication(product_term, grouper.planning);
  const auto symmetry = of_sum || !product ? of_sum : product->symmetries.of_result;
  if (!product || !symmetry || !is_wanted(*product, product_term, *symmetry)) {
    return std::nullopt;
  }
  ProductTerm term{term_of(product_term).merged.value(),
                   beta,
                   {symmetry},
                   of_sum ? ProductTerm::Form::mirrored : ProductTerm::Form::plain};
  term.alpha.constant *= sign;
  if (!syrk_accepts(expected_product(*product, term, target, grouper),
                    of_sum ? Update::rank_2k : Update::product, *symmetry)) {
    return std::nullopt;
  }
  return dense_call(core_of(product_term), term, grouper);
}

// A loop finishes the product where BLAS's alpha and beta cannot. With alpha in device memory,
// cuBLAS keeps the factors' NaN even if it is 0.
bool needs_a_loop(Expr term, const ArrayRef& target, Beta beta, const Planning& planning) {
  const Multiplication product(core_of(term), planning);
  if (!term_of(term).alpha() || product.type != target.type || term->type != target.type ||
      product.is_solve()) {
    return true;
  }
  if (const std::optional<Side> side = product.structured_side()) {
    // A sparse matrix's kernel for one column takes in the loop, whatever that adds.
    return is_half(target.type) ||
           (beta == Beta::nonzero && planning.allows_gpu_kernels() &&
            is_sparse_formula(product.on(*side)) &&
            (*side == Side::left ? product.shape().cols : product.shape().rows) == 1);
  }
  return reason_to_fold(product, planning) ||
         (beta == Beta::nonzero && (product.suits_syrk(beta) || product.triangle_side()));
}

// The beta for which the term is beta times the target, or times the wrapper that a store writes.
std::optional<Coefficient> multiple_of(const ArrayRef& target, const std::optional<Wrapper>& into,
                                       Expr x, const Graph& graph) {
  const Expr core = core_of(x);
  if (is_zero(core)) {
    return Coefficient{0};
  }
  const Wrapper* wrapper = wrapper_of(core);
  if (into && (wrapper == nullptr || wrapper->kind != into->kind)) {
    return std::nullopt;
  }
  const Expr storage = into ? core[0] : core;
  if (!storage.is(Operation::operand)) {
    return std::nullopt;
  }
  const ArrayRef array = operand_array(graph, storage);
  const auto [flipped, half] =
      into ? structured(core, array).triangle() : std::pair{array, Triangular{}};
  const bool is_target =
      !flipped.conjugated && flipped.coincides_with(target) && (!into || half == target.write_mask);
  return is_target ? term_of(x).alpha() : std::nullopt;
}

}  // namespace

Expr product_call(Expr matmul, ProductTerm term, Grouper& grouper) {
  const Multiplication product(matmul, grouper.planning);
  term.symmetries = product.symmetries;
  term.structured = product.structured_side() ? product.structured_side() : product.triangle_side();
  const auto factor = [&](Side side) {
    const Expr x = product.on(side);
    if (term.structured) {
      return side == term.structured || product.can_read_as_stored(side) ? grouper.as_structured(x)
                                                                         : grouper.as_array(x);
    }
    if (!product.suits_thin()) {
      return grouper.as_array(x);
    }
    const bool is_tall = !is_thin(std::max(x.shape().rows, x.shape().cols));
    return is_tall ? grouper.as_prologue(x)
                   : grouper.as_array(x, is_formula(x) ? product.type : x->type);
  };
  return matmul.make({Operation::product_call,
                      matmul->type,
                      matmul.rank(),
                      matmul.shape(),
                      {factor(Side::left), factor(Side::right)},
                      term});
}

std::optional<Expr> product_call_for(Expr x, const ArrayRef& target, Grouper& grouper) {
  const Planning& planning = grouper.planning;
  if (std::optional<Expr> call = with_epilogue(x, target, grouper)) {
    return call;
  }
  const std::optional<std::size_t> side = product_side(x);
  const Expr product = side ? x[*side] : x;
  if (!is_product_term(product) || suits_tiles(product, grouper) ||
      reason_to_fuse_outer(product, {target.shape()}, planning) ||
      grouper.find_stored(product, computed_type(product->type))) {
    return std::nullopt;
  }
  const auto beats_two_calls = [](const Multiplication& of, Expr /*term*/, Symmetry /*symmetry*/) {
    return beats_gemm(Routine::syr2k, {of.type, of.shape().rows, of.depth()});
  };
  if (std::optional<Expr> call =
          side ? as_syrk(x, 1, {0}, target, grouper, beats_two_calls) : std::nullopt) {
    return call;
  }
  if (needs_a_loop(product, target, side ? Beta::nonzero : Beta::zero, planning)) {
    return std::nullopt;
  }
  ProductTerm term{term_of(product).merged.value()};
  if (!side) {
    return product_call(core_of(product), term, grouper);
  }
  const Expr addend = x[1 - *side];
  const std::optional<Coefficient> beta = multiple_of(target, std::nullopt, addend, grouper.graph);
  term.beta = beta.value_or(Coefficient{1});
  (*side == 1 ? term.alpha : term.beta).constant *= x.is(Function::subtract) ? -1 : 1;
  const Expr call = product_call(core_of(product), term, grouper);
  return beta ? call : call.with_children({call[0], call[1], grouper.as_root(addend, target)});
}

std::optional<Expr> rank_update_for(const Store& store, const ArrayRef& target, Grouper& grouper) {
  if (target.packed || target.write_mask.value().diag == Diag::unit || !is_blas_type(target.type)) {
    return std::nullopt;
  }
  const auto is_wanted = [&](const Multiplication& product, Expr term, Symmetry symmetry) {
    const MatrixKind fill =
        symmetry == Symmetry::hermitian ? MatrixKind::hermitian : MatrixKind::symmetric;
    // A loop is faster for a few columns. syrk is slow for very many, where a temporary is small.
    const bool is_fastest =
        !suits_tiles(term, grouper) &&
        !reason_to_fuse_outer(term,
                              {.shape = target.shape(), .triangle = target.write_mask->triangle},
                              grouper.planning) &&
        product.depth() <= target.shape().rows;
    return (!is_complex(target.type) || store.into->kind.fill == fill) &&
           (is_fastest || grouper.planning.kernels == Kernels::vendor);
  };
  const std::span<const Expr> summands = linear_operands(store.value);
  const std::array signs{1.0, store.value.is(Function::subtract) ? -1.0 : 1.0};
  for (std::size_t k = 0; k < 2 && summands.size() == 2; ++k) {
    if (std::optional<Coefficient> beta =
            multiple_of(target, store.into, summands[k], grouper.graph)) {
      beta->constant *= signs.at(k);
      return as_syrk(summands[1 - k], signs.at(1 - k), *beta, target, grouper, is_wanted);
    }
  }
  return as_syrk(store.value, 1, {0}, target, grouper, is_wanted);
}

bool is_solve(Expr x) {
  const auto is_inverse = [](Expr value) { return kind_of(value) == FactorKind::inverse; };
  return is_inverse(x) || (x.is(Operation::matmul) && std::ranges::any_of(x->children, is_inverse));
}

// The right side is a loop, which writes the array that the solve works in.
Expr as_solve(Expr x, Grouper& grouper) {
  if (!x.is(Operation::matmul)) {
    return grouper.as_factors(x);
  }
  const auto right_side = [&](Expr b) {
    LoopSoFar loop{b.shape()};
    const auto side = product_side(b);
    const bool is_stored = b.is(Operation::matmul) ||
                           (ends_in_own_kernel(b) &&
                            !(side && reason_to_fuse_outer(b[*side], loop, grouper.planning)));
    return is_stored ? grouper.as_array(b, computed_type(b->type)) : grouper.in_loop(b, loop);
  };
  const bool is_left = kind_of(x[0]) == FactorKind::inverse;
  const Expr inverse = grouper.as_factors(x[is_left ? 0 : 1]);
  const Expr b = right_side(x[is_left ? 1 : 0]);
  return x.with_children(is_left ? std::vector{inverse, b} : std::vector{b, inverse});
}

}  // namespace lazuli::detail
