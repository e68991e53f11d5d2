#include <lazuli/codegen/steps/stage_builder.hpp>

#include <lazuli/codegen/front/find_or_append.hpp>

#include <algorithm>

namespace lazuli::detail {

using Kind = Instruction::Kind;

namespace {

std::size_t place_among(std::vector<ArrayRef>& arrays, const ArrayRef& ref) {
  return find_or_append(arrays, ref, [&](const ArrayRef& known) {
    return known.address == ref.address && known.type == ref.type && known.packed == ref.packed &&
           known.lookup == ref.lookup && known.jump == ref.jump &&
           known.strided.walks_like(ref.strided) &&
           (known.overlaps == ref.overlaps ||
            (known.overlaps && ref.overlaps && *known.overlaps == *ref.overlaps));
  });
}

}  // namespace

Value StageBuilder::add(const Instruction& instruction) {
  return find_or_append(stage_.program, instruction);
}

Value StageBuilder::as_stored(const ArrayRef& ref) {
  for (std::size_t k = 0; k < stage_.outputs.size(); ++k) {
    if (ref.coincides_with(stage_.outputs[k])) {
      return stage_.results[k];
    }
  }
  return add({Kind::load, ref.type, place_among(stage_.inputs, ref)});
}

// The 16-bit types convert only to and from float.
Value StageBuilder::as_exactly(Value value, ElementType type) {
  const ElementType from = type_of(value);
  if (from == type) {
    return value;
  }
  // A 16-bit element that was only widened is itself.
  if (const Instruction& made = stage_.program[value];
      is_half(type) && made.kind == Kind::convert && type_of(made.operands.front()) == type) {
    return made.operands.front();
  }
  if ((is_half(from) || is_half(type)) && from != ElementType::float32 &&
      type != ElementType::float32) {
    value = as_exactly(value, ElementType::float32);
  }
  return add({.kind = Kind::convert, .type = type, .operands = {value}});
}

Value StageBuilder::convert(Value value, ElementType type) {
  return as_exactly(as_exactly(value, type), computed_type(type));
}

Value StageBuilder::load(const ArrayRef& ref) {
  const Value value = convert(as_stored(ref.repeated_over(shape_)), ref.type);
  return ref.conjugated ? apply(Function::conj, ref.type, {value}) : value;
}

Value StageBuilder::gather(ArrayRef table, const Position& position) {
  table.is_gathered = true;
  std::vector operands{position.row, position.col};
  if (position.member) {
    operands.push_back(*position.member);
  }
  const Value value = convert(
      add({Kind::gather, table.type, place_among(stage_.tables, table), operands}), table.type);
  return table.conjugated ? apply(Function::conj, table.type, {value}) : value;
}

Value StageBuilder::pairwise(Function function, ArrayRef of_rows, ArrayRef of_cols) {
  of_rows.is_gathered = of_cols.is_gathered = true;
  return add({.kind = Kind::pairwise,
              .type = of_rows.type,
              .source = place_among(stage_.tables, of_rows),
              .function = function,
              .other = place_among(stage_.tables, of_cols)});
}

Value StageBuilder::pair_at(Function function, ArrayRef of_rows, ArrayRef of_cols,
                            const Position& position) {
  of_rows.is_gathered = of_cols.is_gathered = true;
  return add({.kind = Kind::pair_at,
              .type = of_rows.type,
              .source = place_among(stage_.tables, of_rows),
              .operands = {position.row, position.col},
              .function = function,
              .other = place_among(stage_.tables, of_cols)});
}

Value StageBuilder::number(const Coefficient& coefficient, ElementType type) {
  for (Value value = 0; value < stage_.program.size(); ++value) {
    const Instruction& known = stage_.program[value];
    if (known.kind == Kind::number && known.type == computed_type(type) &&
        stage_.numbers[known.source] == coefficient) {
      return value;
    }
  }
  stage_.numbers.push_back(coefficient);
  return add({Kind::number, computed_type(type), stage_.numbers.size() - 1});
}

Value StageBuilder::reduced(std::size_t accumulator, ElementType type) {
  return add({Kind::reduced, type, accumulator});
}

ElementType StageBuilder::working_type(ElementType precision,
                                       const std::vector<Value>& operands) const {
  const bool complex =
      std::ranges::any_of(operands, [&](Value v) { return is_complex(type_of(v)); });
  return complex ? complex_type(precision) : real_type(computed_type(precision));
}

Value StageBuilder::apply(Function function, ElementType precision, std::vector<Value> operands) {
  const ElementType working = working_type(precision, operands);
  for (Value& operand : operands) {
    // Functions of two operands take a real one beside a complex one as it is.
    operand =
        convert(operand, operands.size() == 2 ? in_precision(working, type_of(operand)) : working);
  }
  return add({Kind::apply, yielded(entry_of(function).yield, working), 0, operands, function});
}

Value StageBuilder::call(const UserFunction& function, ElementType precision,
                         std::vector<Value> operands) {
  const ElementType working = working_type(precision, operands);
  for (Value& operand : operands) {
    operand = convert(operand, working);
  }
  return add({Kind::call, yielded(function.entry.yield, working), 0, operands, {}, &function});
}

Value StageBuilder::multiply(const Coefficient& coefficient, ElementType precision, Value value) {
  if (coefficient.is_one()) {
    return value;
  }
  const ElementType type =
      coefficient.is_complex() ? complex_type(precision) : real_type(precision);
  return apply(Function::multiply, precision, {number(coefficient, type), value});
}

std::pair<Value, Value> StageBuilder::divided(Value position, Index by) {
  constexpr ElementType type = ElementType::index;
  const Value quotient = apply(Function::quotient, type, {position, whole_number(by)});
  const Value whole = apply(Function::multiply, type, {quotient, whole_number(by)});
  return {quotient, apply(Function::subtract, type, {position, whole})};
}

void StageBuilder::store(Value value, const ArrayRef& output) {
  const std::size_t k = find_or_append(
      stage_.outputs, output, [&](const ArrayRef& known) { return output.coincides_with(known); });
  stage_.results.resize(stage_.outputs.size());
  stage_.results[k] = as_exactly(value, output.type);
}

std::vector<Value> StageBuilder::append(const Stage& later,
                                        std::span<const std::size_t> accumulators) {
  return append(later, accumulators, [this](const ArrayRef& input) { return as_stored(input); });
}

std::vector<Value> StageBuilder::append(const Stage& later,
                                        std::span<const std::size_t> accumulators,
                                        const std::function<Value(const ArrayRef&)>& read) {
  std::vector<Value> values;
  for (Instruction instruction : later.program) {
    for (Value& operand : instruction.operands) {
      operand = values[operand];
    }
    if (instruction.kind == Kind::load) {
      values.push_back(as_exactly(read(later.inputs[instruction.source]), instruction.type));
    } else if (instruction.kind == Kind::convert) {
      values.push_back(as_exactly(instruction.operands.front(), instruction.type));
    } else if (instruction.kind == Kind::pairwise) {
      values.push_back(pairwise(instruction.function, later.tables[instruction.source],
                                later.tables[instruction.other]));
    } else if (instruction.kind == Kind::pair_at) {
      values.push_back(pair_at(instruction.function, later.tables[instruction.source],
                               later.tables[instruction.other],
                               {instruction.operands[0], instruction.operands[1]}));
    } else if (instruction.kind == Kind::number) {
      values.push_back(number(later.numbers[instruction.source], instruction.type));
    } else {
      if (instruction.kind == Kind::reduced) {
        instruction.source = accumulators[instruction.source];
      } else if (instruction.kind == Kind::gather) {
        instruction.source = place_among(stage_.tables, later.tables[instruction.source]);
      }
      values.push_back(add(instruction));
    }
  }
  for (std::size_t k = 0; k < later.outputs.size(); ++k) {
    store(values[later.results[k]], later.outputs[k]);
  }
  return values;
}

}  // namespace lazuli::detail
