#include <lazuli/codegen/routines/blas/products.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/core/error.hpp>

namespace lazuli::detail {
namespace {

bool try_dot(const Product& p, PlanData& plan) {
  const auto x = as_blas_vector(p.a.flipped({.conjugated = p.a.conjugated}));
  const auto y = as_blas_vector(p.b);
  if (p.target.shape().size() != 1 || !p.alpha.is_one() || !p.beta.is_zero() || !x || !y) {
    return false;
  }
  const Op op = p.a.conjugated ? Op::adjoint : Op::transpose;
  plan.add({Routine::reduce}, Dot{p.a.type, p.a.shape().cols, op, *x, *y, p.target});
  return true;
}

bool try_gemv(const Product& p, PlanData& plan) {
  const auto a = as_blas_input(p.a);
  const auto x = as_blas_vector(p.b);
  const auto y = as_blas_vector(p.target);
  if (p.target.shape().cols != 1 || !a || !x || !y) {
    return false;
  }
  const Shape stored = a->op == Op::none ? p.a.shape() : p.a.shape().transposed();
  plan.add({Routine::gemv}, Gemv{p.a.type, stored.rows, stored.cols, p.alpha, *a, *x, p.beta, *y});
  return true;
}

bool try_gemm(const Product& p, PlanData& plan) {
  const auto a = as_blas_input(p.a);
  const auto b = as_blas_input(p.b);
  const auto c = as_blas_output(p.target);
  if (!a || !b || !c) {
    return false;
  }
  const Index m = p.a.shape().rows;
  const Index k = p.a.shape().cols;
  const Index n = p.b.shape().cols;
  // A vector comes this way when its conjugates suit gemm's flags but not gemv's.
  const Routine of_matrices = k == 1 ? Routine::ger : Routine::gemm;
  plan.add(
      {m == 1 || n == 1 ? Routine::gemv : of_matrices},
      Gemm{p.a.type, p.target.type, m, n, k, p.alpha, *a, *b, p.beta, *c, plan.planning.precision});
  return true;
}

bool try_calls(const Product& p, PlanData& plan) {
  const Product transposed = p.transposed();
  return try_dot(p, plan) || try_dot(transposed, plan) || try_gemv(p, plan) ||
         try_gemv(transposed, plan) || try_gemm(p, plan) || try_gemm(transposed, plan);
}

}  // namespace

void plan_product(Product product, PlanData& plan) {
  // From here on, a vector result is a column and a matrix result is column-major.
  if (product.target.layout() == row_major) {
    product = product.transposed();
  }
  // gemm can write the product of 16-bit factors as float.
  const bool widens =
      product.a.type == product.b.type && computed_type(product.a.type) == product.target.type;
  const ElementType type = widens ? product.a.type : product.target.type;
  const bool is_vector_result = product.target.shape().cols == 1;
  ArrayRef& a = product.a;
  ArrayRef& b = product.b;
  const auto copy_if = [&](bool needed, ArrayRef& factor) {
    if (needed) {
      factor = copy_to_temporary(factor, type, plan);
    }
  };

  copy_if(b.type != type, b);
  copy_if(a.type != type, a);
  if (try_calls(product, plan)) {
    return;
  }
  copy_if(!as_blas_input(a), a);
  copy_if(is_vector_result ? !as_blas_vector(b) : !as_blas_input(b), b);
  if (!try_calls(product, plan)) {
    throw Error("[matmul] internal error: no routine can write this destination");
  }
}

}  // namespace lazuli::detail
