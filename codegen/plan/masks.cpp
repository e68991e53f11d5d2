#include <lazuli/codegen/plan/masks.hpp>

namespace lazuli::detail {

Value where_counter(const Place& counter, Function comparison, Value chosen, Value other,
                    OpenPass& pass) {
  StageBuilder& builder = pass.builder;
  const Value count = pass.load(counter);
  const Value is_chosen = builder.apply(comparison, ElementType::index,
                                        {count, builder.number({0}, ElementType::index)});
  return builder.apply(Function::where, builder.type_of(other), {is_chosen, chosen, other});
}

Value where_position(Function comparison, Value chosen, Value other, Shape shape, Flip flip,
                     OpenPass& pass) {
  return where_counter(Place::counter(shape, 0, 1, -1).flipped(flip), comparison, chosen, other,
                       pass);
}

Value triangle_of(Value stored, Triangular form, Shape shape, Flip flip, OpenPass& pass) {
  const auto number = [&](double value) {
    return pass.builder.number({value}, pass.builder.type_of(stored));
  };
  const bool has_zeros =
      pass.only_triangle() != (flip.transposed ? opposite(form.triangle) : form.triangle);
  const Value element =
      has_zeros ? where_position(holds(form.triangle), stored, number(0), shape, flip, pass)
                : stored;
  return form.diag == Diag::unit
             ? where_position(Function::equal, number(1), element, shape, flip, pass)
             : element;
}

Value with_real_diagonal(Value element, Shape shape, OpenPass& pass) {
  const Value real = pass.builder.apply(Function::real, pass.builder.type_of(element), {element});
  return where_position(Function::equal, real, element, shape, {}, pass);
}

}  // namespace lazuli::detail
