#include <lazuli/codegen/plan/pass_builder.hpp>

#include <lazuli/codegen/plan/tuning.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

Place repeated_over(Place place, Shape shape) {
  if (!place.packed) {
    place.strided = {shape, place.shape().rows == 1 ? 0 : place.strided.row_stride,
                     place.shape().cols == 1 ? 0 : place.strided.col_stride};
  }
  return place;
}

bool columns_join_up(const Place& place) {
  return !place.packed && place.strided.col_stride == place.shape().rows * place.strided.row_stride;
}

// Turns the loops so that the inner one follows the output through memory, and makes them one
// loop where no array has gaps between its columns. The output is the last of `arrays`.
void order_loops(std::vector<Place>& arrays) {
  if (arrays.back().grain() == row_major) {
    std::ranges::transform(arrays, arrays.begin(), &Place::transposed);
  }
  if (std::ranges::all_of(arrays, columns_join_up)) {
    for (Place& place : arrays) {
      place.strided.shape = {place.shape().size(), 1};
    }
  }
}

PassArray as_pass_array(const Place& place) {
  return {place.address, place.strided.row_stride, place.strided.col_stride};
}

bool is_one_block_with(const Place& from, const Place& to) {
  return from.type == to.type && !from.conjugated && !from.packed && !to.packed &&
         is_tight(to.strided, to.grain()) && from.strided.walks_like(to.strided);
}

}  // namespace

PassBuilder::Value PassBuilder::add(const Instruction& instruction) {
  program_.push_back(instruction);
  return program_.size() - 1;
}

PassBuilder::Value PassBuilder::convert(Value value, ElementType type) {
  return program_[value].type == type ? value : add({Instruction::Kind::convert, type, {value}});
}

PassBuilder::Value PassBuilder::load(const Place& place) {
  const auto known = std::ranges::find_if(inputs_, [&](const Place& input) {
    return input.address == place.address && input.type == place.type &&
           input.packed == place.packed && input.strided.walks_like(place.strided);
  });
  const auto input = static_cast<std::size_t>(known - inputs_.begin());
  if (known == inputs_.end()) {
    inputs_.push_back(place);
  }
  const Value value = add({Instruction::Kind::load, place.type, {input}});
  return place.conjugated ? apply(Function::conjugate, place.type, value) : value;
}

PassBuilder::Value PassBuilder::number(Coefficient coefficient, ElementType precision) {
  const ElementType type = element_type(coefficient.is_complex(), is_double_precision(precision));
  numbers_.push_back(std::move(coefficient));
  return add({Instruction::Kind::number, type, {numbers_.size() - 1}});
}

PassBuilder::Value PassBuilder::apply(Function function, ElementType precision, Value a,
                                      std::optional<Value> b) {
  bool complex = false;
  const auto in_precision = [&](Value value) {
    const bool is_complex_value = is_complex(program_[value].type);
    complex = complex || is_complex_value;
    return convert(value, element_type(is_complex_value, is_double_precision(precision)));
  };
  const std::array operands{in_precision(a), b ? in_precision(*b) : 0};
  return add({Instruction::Kind::apply, element_type(complex, is_double_precision(precision)),
              operands, function});
}

PassBuilder::Value PassBuilder::multiply(const Coefficient& coefficient, ElementType precision,
                                         Value value) {
  if (coefficient.is_one()) {
    return value;
  }
  return apply(Function::multiply, precision, number(coefficient, precision), value);
}

void PassBuilder::store(Value result, const Place& output, Label label, PlanData& plan) {
  convert(result, output.type);
  if (program_.size() == 1 && inputs_.size() == 1 && inputs_.front().coincides_with(output)) {
    return;
  }

  std::vector<Place> arrays;
  arrays.reserve(inputs_.size() + 1);
  for (const Place& input : inputs_) {
    arrays.push_back(repeated_over(input, output.shape()));
  }
  arrays.push_back(output);
  order_loops(arrays);

  const std::span<const Place> inputs(arrays.data(), inputs_.size());
  Pass pass{.shape = arrays.back().shape(),
            .output = as_pass_array(arrays.back()),
            .inputs = {},
            .numbers = numbers_,
            .kernel = tune_elementwise(arrays.back(), inputs, program_)};
  std::ranges::transform(inputs, std::back_inserter(pass.inputs), as_pass_array);
  plan.steps.push_back({label, std::move(pass), output, inputs_});
}

void copy(const Place& from, const Place& to, PlanData& plan) {
  if (is_one_block_with(from, to) && !from.coincides_with(to)) {
    plan.steps.push_back({{Routine::copy}, Copy{from.address, to.address, to.bytes()}, to, {from}});
    return;
  }
  PassBuilder pass;
  pass.store(pass.load(from), to, {from.packed ? Routine::unpack : Routine::copy}, plan);
}

Place copy_to_temporary(const Place& place, ElementType type, PlanData& plan) {
  const Place temporary = plan.temporary(type, place.shape());
  copy(place, temporary, plan);
  return temporary;
}

}  // namespace lazuli::detail
