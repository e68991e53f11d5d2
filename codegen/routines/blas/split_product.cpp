#include <lazuli/codegen/routines/blas/products.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>

#include <cmath>
#include <limits>

namespace lazuli::detail {
namespace {

constexpr ElementType single = ElementType::float32;
constexpr double rest_scale = 0x1p11;

class FloatStage : public StageBuilder {
 public:
  using StageBuilder::StageBuilder;

  Value operator()(Function function, std::vector<Value> operands) {
    return apply(function, single, std::move(operands));
  }
  Value operator()(double constant) { return number({constant}, single); }
};

// For each row, the power of two that brings its largest element to about 2^15. It is NaN where an
// element is not finite, or so much smaller that float16 would lose its digits.
ArrayRef scales_of(const ArrayRef& factor, PlanData& plan) {
  using enum Function;
  FloatStage body(factor.shape());
  const Value size = body(abs, {body.load(factor)});
  const Value unless_it_is_zero =
      body(where, {size, size, body(std::numeric_limits<double>::infinity())});
  ArrayRef scales = plan.temporary(single, {factor.shape().rows, 1});
  FloatStage finish(scales.shape());
  const Value largest =
      finish(where, {finish.reduced(0, single), finish.reduced(0, single), finish(1)});
  const Value fits = finish(
      greater_equal,
      {finish(min, {finish(scale, {finish(0x1p31), finish.reduced(1, single)}), finish(0x1p127)}),
       finish(max, {largest, finish(0x1p-69)})});
  const Value power =
      finish(exp2, {finish(subtract, {finish(14), finish(floor, {finish(log2, {largest})})})});
  finish.store(finish(where, {fits, power, finish(std::numeric_limits<double>::quiet_NaN())}),
               scales);
  add_loop({Routine::reduce},
           {factor.shape(),
            body.stage(),
            ReduceTo::per_row,
            {{Reducer::max, single, {size}}, {Reducer::min, single, {unless_it_is_zero}}},
            finish.stage()},
           plan);
  return scales;
}

struct Digits {
  ArrayRef scales;
  ArrayRef leading;
  ArrayRef rest;
};

Digits digits_of(const ArrayRef& factor, PlanData& plan) {
  const Shape shape = factor.shape();
  // The tensor cores are fast only where each column starts on 16 bytes.
  const auto room = [&] {
    const Shape padded{device::divide_up(shape.rows, 8) * 8, device::divide_up(shape.cols, 8) * 8};
    return plan.temporary(ElementType::float16, padded, factor.layout()).part({shape});
  };
  Digits digits{scales_of(factor, plan), room(), room()};
  FloatStage body(shape);
  const Value scaled = body(Function::multiply, {body.load(factor), body.load(digits.scales)});
  const Value leading = body.convert(scaled, ElementType::float16);
  body.store(leading, digits.leading);
  body.store(body.multiply({rest_scale}, single, body(Function::subtract, {scaled, leading})),
             digits.rest);
  add_loop({Routine::fused}, {shape, body.stage()}, plan);
  return digits;
}

// The tensor cores round a running sum towards zero. Pieces of this length keep that bias near a
// float gemm's error, which grows as the root of the depth.
Index piece_for(Index depth) {
  return std::max<Index>(std::llround(7 * std::sqrt(static_cast<double>(depth)) / 64), 1) * 64;
}

}  // namespace

void plan_split_product(Product product, PlanData& plan) {
  if (product.target.layout() == row_major) {
    product = product.transposed();
  }
  const Digits a = digits_of(product.a, plan);
  const Digits b = digits_of(product.b.transposed(), plan);
  const ArrayRef& c = product.target;
  const Index depth = product.a.shape().cols;
  const auto add = [&](const Coefficient& alpha, const ArrayRef& left, const ArrayRef& right,
                       const Coefficient& beta) {
    plan_product({alpha, left, right.transposed(), beta, c}, plan);
  };
  add({1 / rest_scale}, a.leading, b.rest, {0});
  add({1 / rest_scale}, a.rest, b.leading, {1});
  for (Index k = 0; k < depth; k += piece_for(depth)) {
    const auto piece = [&](const ArrayRef& whole) {
      return whole.part({{whole.shape().rows, std::min(piece_for(depth), depth - k)}, 0, k});
    };
    add({1}, piece(a.leading), piece(b.leading), {1});
  }
  const Flip turn{.transposed = product.a.layout() == row_major};
  const ArrayRef stored = product.a.flipped(turn);
  const auto [shape, down, across, batch_stride] = stored.strided;
  const device::Use own = turn.transposed ? device::Use::none : device::Use::plain;
  const device::Use turned = turn.transposed ? device::Use::plain : device::Use::none;
  const MappedMatrix left{{},
                          lower,
                          stored.address,
                          {down, across, 0},
                          {shape.rows, shape.cols, shape.rows, shape.cols},
                          {own, turned, device::OnDiagonal::like_the_rest},
                          product.a};
  plan.add(
      {Routine::gemm, "it takes the scales off, and computes in float what float16 cannot hold"},
      SplitFinish{{single, single, left, product.b, c, product.alpha, {0}}, a.scales, b.scales});
}

}  // namespace lazuli::detail
