#include <lazuli/codegen/steps/masks.hpp>

namespace lazuli::detail {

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
