// Each step applies an odd function to the singular values of X, and leaves its vectors alone. The
// steps take every value that stands out from the rounding errors to 1, so they depend only on the
// size and the type, and a singular matrix needs no more than another.
#include <lazuli/codegen/routines/solver/polar.hpp>

#include <lazuli/codegen/routines/blas/products.hpp>
#include <lazuli/codegen/routines/solver/factorise.hpp>
#include <lazuli/codegen/routines/solver/multiply.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/spectra.hpp>

#include <cmath>

namespace lazuli::detail {
namespace {

class PolarIteration {
 public:
  PolarIteration(const ArrayRef& a, PlanData& plan)
      : plan_(plan),
        x_(plan.temporary(a.type, a.shape())),
        other_(plan.temporary(a.type, a.shape())),
        gram_(plan.temporary(a.type, {a.shape().cols, a.shape().cols})) {
    const ElementType real = real_type(a.type);
    const auto size = [&](LoopBuilder& loop) {
      return loop.builder.apply(Function::abs, a.type, {loop.load(a)});
    };
    const ArrayRef norm = add_reduction({Routine::svd}, Reducer::norm, real, a.shape(), size, plan);
    LoopBuilder loop(a.shape());
    StageBuilder& with = loop.builder;
    const Value unless_zero =
        with.apply(Function::max, real, {loop.load(norm), with.number({0.5}, real)});
    loop.close(with.apply(Function::divide, a.type, {loop.load(a), unless_zero}), x_, plan);
  }

  // The values that count are between `least` and 1. Each step returns the next such bound.

  // Newton and Schulz's x*(3 - x²)/2, of a stretched x. A stretch of nearly sqrt(3) would be the
  // quickest, but would take the largest values so near 0 that they lose their digits.
  double newton_schulz(double least) {
    const double stretch = std::min(std::sqrt(3 / (1 + least + least * least)), 1.69);
    add_gram(-3 / (stretch * stretch), gram_);
    plan_product({{-std::pow(stretch, 3) / 2}, x_, gram_, {0}, other_}, plan_);
    std::swap(x_, other_);
    const double x = stretch * least;
    return x * (3 - x * x) / 2;
  }

  // Halley's x*(a + b*x²)/(1 + c*x²), with the weights of Nakatsukasa, Bai and Gygi. Their weights
  // for a smaller bound would make the matrix in the denominator too ill-conditioned.
  double halley(double least) {
    const double square = std::pow(std::max(least, 0.05), 2);
    const double d = std::cbrt(4 * (1 - square) / (square * square));
    const double root = std::sqrt(1 + d);
    const double a = root + std::sqrt(8 - 4 * d + 8 * (2 - square) / (square * root)) / 2;
    const double b = (a - 1) * (a - 1) / 4;
    const double c = a + b - 1;
    add_gram(1 / c, gram_.masked({lower}));
    divide_by_gram();
    LoopBuilder loop(x_.shape());
    const Value quotient = loop.load(other_);
    loop.close(scaled_sum({(a - b / c) / c}, quotient, {b / c}, x_, loop.builder), x_, plan_);
    return least * (a + b * least * least) / (1 + c * least * least);
  }

  [[nodiscard]] const ArrayRef& x() const { return x_; }

 private:
  void add_gram(double shift, const ArrayRef& target) {
    plan_syrk({{1}, x_.flipped(adjoining), x_, {0}, target}, Update::rank_k,
              is_complex(x_.type) ? Symmetry::hermitian : Symmetry::symmetric, plan_);
    add_number(shift, gram_.diagonal(), plan_);
  }

  // other = X*inv(L*L.h()). The Gram matrix is definite by a wide margin, so nothing can fail.
  void divide_by_gram() {
    PlanData& plan = plan_;
    const Index n = gram_.shape().rows;
    plan.add({Routine::chol},
             Factorise{Method::cholesky, x_.type, n, n, as_blas_output(gram_).value(),
                       plan.temporary(ElementType::index, {1, 1}), plan.workspace()});
    copy(x_, other_, plan);
    solve_triangular(gram_.flipped({.conjugated = is_complex(x_.type)}), {lower},
                     other_.transposed(), plan);
    solve_triangular(gram_.transposed(), {upper}, other_.transposed(), plan);
  }

  std::reference_wrapper<PlanData> plan_;
  ArrayRef x_;
  ArrayRef other_;
  ArrayRef gram_;
};

}  // namespace

ArrayRef hermitian_polar_factor(const ArrayRef& a, PlanData& plan) {
  const Precision asked = std::exchange(plan.planning.precision, Precision::full);
  const Index n = a.shape().cols;
  const double epsilon = is_double_precision(a.type) ? 0x1p-52 : 0x1p-23;
  PolarIteration iteration(a, plan);
  // Divided by Frobenius's norm, the largest value is at least 1/sqrt(n).
  for (double least = 4 * epsilon / std::sqrt(n); 1 - least > 2 * epsilon;) {
    least =
        suits_halley(a.type, a.shape()) ? iteration.halley(least) : iteration.newton_schulz(least);
  }
  plan.planning.precision = asked;
  const ArrayRef nearly = plan.temporary(a.type, {n, n});
  multiply(iteration.x().flipped(adjoining), a, nearly, plan);
  ArrayRef h = plan.temporary(a.type, {n, n});
  LoopBuilder mean(h.shape());
  mean.close(scaled_sum({0.5}, mean.load(nearly), {0.5}, nearly.flipped(adjoining), mean.builder),
             h, plan);
  return h;
}

}  // namespace lazuli::detail
