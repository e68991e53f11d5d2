#include <lazuli/codegen/routines/blas/products.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>

namespace lazuli::detail {

bool suits_vendor_epilogue(Function activation, ElementType type, Precision precision) {
  return activation == Function::relu || (activation == Function::add && is_half(type)) ||
         (activation == Function::gelu && (is_half(type) || rounds_to_tf32(precision, type)));
}

std::optional<BiasedGemm> as_biased_gemm(Product product, ArrayRef bias, Function activation,
                                         Precision precision) {
  // The vendor's bias has an element for each row of a column-major result.
  if (product.target.layout() == row_major) {
    product = product.transposed();
    bias = bias.transposed();
  }
  const ElementType type = product.target.type;
  const auto suits = [&](const ArrayRef& array) {
    return array.type == type && array.alignment == widest_access;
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

}  // namespace lazuli::detail
