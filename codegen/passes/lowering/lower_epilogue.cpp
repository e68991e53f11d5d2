// relu or gelu of a product plus a bias, in one call.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/steps/blas_arguments.hpp>

namespace lazuli::detail {
namespace {

// cuBLASLt's gelu is out by up to 1e-5, which only a result with fewer digits than float hides.
bool is_accurate(const TreeNode& activation, Precision precision) {
  return activation.is(Function::relu) ||
         (activation.is(Function::gelu) &&
          (is_half(activation.type) || rounds_to_tf32(precision, activation.type)));
}

std::optional<BiasedGemm> as_biased_gemm(const Product& product, const ArrayRef& bias,
                                         Function activation, Precision precision) {
  const ElementType type = product.target.type;
  const auto suits = [&](const ArrayRef& ref) {
    return ref.type == type && ref.alignment == widest_access;
  };
  const auto a = as_blas_input(product.a);
  const auto b = as_blas_input(product.b);
  const auto c = as_blas_output(product.target);
  if (!a || !b || !c || bias.strided.row_stride != 1 || bias.strided.col_stride != 0 ||
      !std::ranges::all_of(std::array{product.a, product.b, product.target, bias}, suits)) {
    return std::nullopt;
  }
  const Shape shape = product.target.shape();
  return BiasedGemm{{type,
                     type,
                     shape.rows,
                     shape.cols,
                     product.a.shape().cols,
                     product.alpha,
                     *a,
                     *b,
                     {0},
                     *c,
                     precision},
                    bias,
                    activation};
}

}  // namespace

bool Lowering::try_epilogue(NodeId id, const ArrayRef& target) {
  const TreeNode& node = statement_[id];
  const Planning& planning = plan_.planning;
  if (planning.machine.target == Target::cpu || node.rank != Rank::matrix ||
      node.type != target.type || !is_accurate(node, planning.precision) ||
      !statement_[node.child[0]].is(Function::add)) {
    return false;
  }
  const TreeNode& sum = statement_[node.child[0]];
  const auto side = statement_.schedule().product_side(node.child[0]);
  if (!side) {
    return false;
  }
  const NodeId repeated = sum.child[1 - *side];
  const Operation operation = statement_[repeated].operation;
  const Multiplication* product =
      operation == Operation::each_col || operation == Operation::each_row
          ? plain_multiplication(sum.child[*side])
          : nullptr;
  if (product == nullptr || wrapped_side(*product) || wants_split(*product) ||
      std::min({product->shape().rows, product->shape().cols, product->a.shape.cols}) == 1) {
    return false;
  }
  // A thin product never stores a formula. A scaled factor would be stored again if this fails.
  for (const Multiplicand* factor : {&product->a, &product->b}) {
    if (std::holds_alternative<Emit>(factor->source) ||
        (wants_thin(*product) && is_formula(*factor))) {
      return false;
    }
  }
  // Its bias has an element for each row of a column-major result.
  const Flip turn{.transposed = target.layout() == row_major};
  const ArrayRef bias = viewed(repeated, stored(statement_[repeated].child[0])).flipped(turn);
  if (bias.strided.col_stride != 0) {
    return false;
  }
  Product factors = placed(*product);
  factors.target = target;
  auto call = as_biased_gemm(turn.transposed ? factors.transposed() : factors, bias, node.function,
                             planning.precision);
  if (!call || planning.machine.quirks.epilogue_loses_nan) {
    return false;
  }
  plan_.add({Routine::gemm}, *call);
  return true;
}

}  // namespace lazuli::detail
