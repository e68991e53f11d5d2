#include <lazuli/codegen/steps/loops.hpp>

#include <lazuli/codegen/steps/members.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

bool is_one_block_with(const ArrayRef& from, const ArrayRef& to) {
  return from.type == to.type && from.is_plain() && to.is_plain() && !from.conjugated &&
         is_tight(to.strided, to.layout()) && from.strided.walks_like(to.strided);
}

LoopKernel loop_for(const Geam& call) {
  StageBuilder body(call.c.array.shape());
  body.store(scaled_sum(call.alpha, body.load(call.a.array), call.beta, call.b.array, body),
             call.c.array);
  return {body.shape(), body.stage()};
}

LoopKernel loop_for(const Gemv& call) {
  const ArrayRef y = call.y.array.as_column();
  StageBuilder body(call.a.array.shape());
  const Accumulator sum{
      Reducer::sum,
      call.type,
      {body.load(call.a.array), body.load(call.x.array.as_column().transposed())}};
  StageBuilder finish(y.shape());
  finish.store(scaled_sum(call.alpha, finish.reduced(0, call.type), call.beta, y, finish), y);
  return {body.shape(), body.stage(), ReduceTo::per_row, {sum}, finish.stage()};
}

}  // namespace

Value scaled_sum(const Coefficient& alpha, Value term, const Coefficient& beta,
                 const ArrayRef& addend, StageBuilder& builder) {
  const ElementType type = builder.type_of(term);
  const Value scaled = builder.multiply(alpha, type, term);
  return beta.is_zero()
             ? scaled
             : builder.apply(Function::add, type,
                             {scaled, builder.multiply(beta, type, builder.load(addend))});
}

std::optional<LoopKernel> loop_of(const StepData& step) {
  if (std::holds_alternative<Copy>(step.call) && step.outputs.front().shape().count == 1) {
    return copy_loop(step.inputs.front(), step.outputs.front());
  }
  const auto* loop = std::get_if<LoopKernel>(&step.call);
  return loop != nullptr ? std::optional(*loop) : std::nullopt;
}

std::optional<LoopKernel> loop_in_place_of(const StepData& step) {
  if (const auto* sum = std::get_if<Geam>(&step.call)) {
    return loop_for(*sum);
  }
  const auto* product = std::get_if<Gemv>(&step.call);
  return product != nullptr ? loop_for(*product) : loop_of(step);
}

void add_loop(Label label, LoopKernel loop, Steps& plan) {
  const Stage& body = loop.body;
  const bool is_idle = !loop.reduces() && body.program.size() == 1 && body.inputs.size() == 1 &&
                       body.inputs.front().coincides_with(body.outputs.front());
  if (!is_idle) {
    plan.add(label, std::move(loop));
  }
}

LoopKernel copy_loop(const ArrayRef& from, const ArrayRef& to) {
  StageBuilder body(to.shape());
  body.store(body.load(from), to);
  return {to.shape(), body.stage()};
}

void copy(const ArrayRef& from, const ArrayRef& to, Steps& plan) {
  if (from.coincides_with(to) && !from.conjugated) {
    return;
  }
  if (is_one_block_with(from, to)) {
    plan.add({Routine::copy}, Copy{from, to, to.bytes()});
  } else if (to.shape().count > 1) {
    copy_members(from, to, plan);
  } else {
    add_loop({Routine::copy}, copy_loop(from, to), plan);
  }
}

void fill(const ArrayRef& array, double value, Steps& plan) {
  LoopBuilder loop(array.shape());
  loop.close(loop.builder.number({value}, array.type), array, plan);
}

void add_number(double number, const ArrayRef& array, Steps& plan) {
  LoopBuilder loop(array.shape());
  StageBuilder& builder = loop.builder;
  loop.close(builder.apply(Function::add, array.type,
                           {loop.load(array), builder.number({number}, array.type)}),
             array, plan);
}

ArrayRef copy_to_temporary(const ArrayRef& ref, ElementType type, Steps& plan) {
  ArrayRef temporary = plan.temporary(type, ref.shape());
  copy(ref, temporary, plan);
  return temporary;
}

Value where_counter(const ArrayRef& counter, Function comparison, Value chosen, Value other,
                    LoopBuilder& loop) {
  StageBuilder& builder = loop.builder;
  const Value count = loop.load(counter);
  const Value is_chosen = builder.apply(comparison, ElementType::index,
                                        {count, builder.number({0}, ElementType::index)});
  return builder.apply(Function::where, builder.type_of(other), {is_chosen, chosen, other});
}

Value where_position(Function comparison, Value chosen, Value other, Shape shape, Flip flip,
                     LoopBuilder& loop) {
  return where_counter(ArrayRef::counter(shape, 0, 1, -1).flipped(flip), comparison, chosen, other,
                       loop);
}

Value identity_element(Shape shape, ElementType type, LoopBuilder& loop) {
  return where_position(Function::equal, loop.builder.number({1}, type),
                        loop.builder.number({0}, type), shape, {}, loop);
}

Value triangle_of(Value stored, Triangular form, Shape shape, Flip flip, LoopBuilder& loop) {
  const auto number = [&](double value) {
    return loop.builder.number({value}, loop.builder.type_of(stored));
  };
  const bool has_zeros =
      loop.only_triangle() != (flip.transposed ? opposite(form.triangle) : form.triangle);
  const Value element =
      has_zeros ? where_position(holds(form.triangle), stored, number(0), shape, flip, loop)
                : stored;
  return form.diag == Diag::unit
             ? where_position(Function::equal, number(1), element, shape, flip, loop)
             : element;
}

Value with_real_diagonal(Value element, Shape shape, LoopBuilder& loop) {
  const Value real = loop.builder.apply(Function::real, loop.builder.type_of(element), {element});
  return where_position(Function::equal, real, element, shape, {}, loop);
}

}  // namespace lazuli::detail
