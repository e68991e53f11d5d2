// Emits a formula on a product that is never stored.
#include <lazuli/codegen/passes/emit/emitter.hpp>
#include <lazuli/codegen/target/streaming.hpp>

namespace lazuli::detail {
namespace {

Stage stage_of(Expr x, Shape shape, ElementType type, Emitter& emitter) {
  LoopBuilder loop(shape);
  const Value element = loop.builder.convert(emit_element(x, loop, emitter), type);
  Stage stage = loop.builder.stage();
  stage.results = {element};
  return stage;
}

// In each coordinate, about the median of nine of the points. That is one of their own values, so
// whole numbers stay whole when it is taken from them, and their distances stay exact.
ArrayRef centre_of(const StreamedProduct::Factor& points, PlanData& plan) {
  ArrayRef centre = plan.temporary(ElementType::float32, {points.shape.rows, 1});
  LoopBuilder loop(centre.shape());
  const auto point = [&](Index k) {
    const Window column = col_window(points.shape, (2 * k + 1) * points.shape.cols / 18);
    return loop.through([&](const ArrayRef& array) { return array.part(column); },
                        [&] { return loop.load(points.elements); });
  };
  const auto median = [&](const std::array<Value, 3>& of) {
    const auto bound = [&](Function side) {
      return loop.builder.apply(side, centre.type, {of[0], of[1]});
    };
    return loop.builder.apply(Function::clamp, centre.type,
                              {of[2], bound(Function::min), bound(Function::max)});
  };
  const auto of_three = [&](Index k) { return median({point(k), point(k + 3), point(k + 6)}); };
  loop.close(median({of_three(0), of_three(1), of_three(2)}), centre, plan);
  return centre;
}

}  // namespace

void emit_streamed(Expr x, const ArrayRef& target, Emitter& emitter) {
  PlanData& plan = emitter.plan;
  const auto& streaming = x.get<Streaming>();
  const Expr formula = x[0];
  const Shape shape = formula.shape();
  const ElementType term_type = computed_type(formula->type);
  const ElementType type = streaming.factor_type;
  const auto factor = [&](Expr lines) -> StreamedProduct::Factor {
    return {emitter.emit_source(lines).as_stage(type), lines.shape()};
  };
  StreamedProduct call{
      streaming,
      shape,
      stage_of(streaming.is_masked ? formula[1] : formula, shape, term_type, emitter),
      factor(x[1].flipped(transposing)),
      factor(x[2].flipped(transposing)),
      target};
  if (x->children.size() > 3) {
    call.second = factor(x[3]);
  }
  if (streaming.is_masked) {
    call.mask = {stage_of(formula[0], {shape.rows, shape.cols}, ElementType::boolean, emitter),
                 stage_of(formula[2], {1, 1}, term_type, emitter)};
  }
  // The difference of two 16-bit numbers need not be one, and their products are exact anyway.
  if (streaming.pairing == Function::subtract && !is_half(type)) {
    call.centre = centre_of(call.right, plan);
  }
  tune(call, plan.planning.machine);
  call.workspace = plan.temporary(ElementType::boolean, {call.offsets().end, 1}).address;
  plan.add({Routine::gemm, "each tile of the product is used up where it is made"}, call);
}

}  // namespace lazuli::detail
