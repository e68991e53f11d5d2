#include <lazuli/codegen/skeletons/common/stage_printer.hpp>

#include <boost/algorithm/string/replace.hpp>

#include <numeric>

namespace lazuli::detail {
namespace {

using Kind = Instruction::Kind;

std::string parameter_type(const ArrayRef& array) {
  const std::string type = type_name(array.type);
  if (array.lookup) {
    const bool is_sparse = array.lookup->scheme == StorageScheme::sparse;
    return text("LookedUp<", type, is_sparse ? ", Csr<" : ", Mapped<", type, ">>");
  }
  return array.is_counter() ? "Counter" : text("Array<", type, '>');
}

std::string printed(Accessor accessor, const ArrayRef& array, const std::string& name) {
  const std::string type = type_name(array.type);
  switch (accessor) {
    case Accessor::contiguous:
      return text("Contiguous<", type, ">{{", name, "}}");
    case Accessor::transposed:
      return text("Transposed<", type, ">{{", name, "}}");
    case Accessor::repeated:
      return text("Repeated<", type, ">{{", name, "}}");
    case Accessor::strided:
      return text("Strided<", type, ">{", name, '}');
    case Accessor::packed:
      return text("Packed<", type, ", ", triangle_name(array.packed.value()), ">{", name,
                  ", rows}");
    case Accessor::mirrored:
      return text("Mirrored<", type, ", ", triangle_name(array.packed.value()), ">{{", name,
                  ", rows}}");
    case Accessor::counter:
    case Accessor::mapped:
    case Accessor::sparse:
      break;
  }
  return name;
}

std::string masked(Triangular mask, const std::string& accessor) {
  return text("held<", triangle_name(mask.triangle), ", ", mask.diag == Diag::unit ? 1 : 0, ">(",
              accessor, ')');
}

std::string state_of(const Accumulator& accumulator) {
  return state_type(accumulator.reducer, accumulator.type);
}

// For the accumulators a, b and c it gives: open a, open b, c close close
template <class Print>
std::string nested(std::span<const Accumulator> all, const char* open, const char* close,
                   const Print& print) {
  return all.size() == 1 ? print(all.front())
                         : text(open, print(all.front()), ", ",
                                nested(all.subspan(1), open, close, print), close);
}

}  // namespace

int run_width(const ArrayRef& rows) {
  const Index size = size_of(rows.type);
  const Index bytes =
      std::gcd(std::gcd(rows.alignment, rows.shape().cols * size), rows.strided.row_stride * size);
  return rows.strided.col_stride == 1 ? static_cast<int>(std::max<Index>(bytes / size, 1)) : 1;
}

std::string with_known_strides(const ArrayRef& array, const std::string& parameter) {
  const auto stride = [&](Index known, const char* member) {
    return known == 0 || known == 1 ? text(", ", known) : text(", ", parameter, member);
  };
  return text("with_strides(", parameter, stride(array.strided.row_stride, ".row_stride"),
              stride(array.strided.col_stride, ".col_stride"), ')');
}

std::string StagePrinter::name(const char* kind, std::size_t k) const {
  return text(prefix_, kind, k);
}

std::string StagePrinter::call(const std::string& function,
                               const std::vector<Value>& operands) const {
  std::string list;
  for (const Value operand : operands) {
    list += (list.empty() ? "" : ", ") + name("v", operand);
  }
  return text(function, '(', list, ')');
}

std::string StagePrinter::joint_term(std::span<const Accumulator> accumulators) const {
  const auto term = [&](const Accumulator& accumulator) {
    return call(state_of(accumulator) + "::of", accumulator.operands);
  };
  return accumulators.empty() ? "{}" : nested(accumulators, "{", "}", term);
}

void StagePrinter::add_parameters(LaunchBuilder& launch) const {
  const auto add = [&](const std::vector<ArrayRef>& arrays, const char* kind) {
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      launch.add(parameter_type(arrays[k]), name(kind, k), fields_of(arrays[k]));
      if (const auto& lookup = arrays[k].lookup) {
        launch.include(lookup->scheme == StorageScheme::sparse ? "csr" : "mapped");
      }
    }
  };
  add(stage_.inputs, "input");
  add(stage_.outputs, "output");
  add(stage_.tables, "table");
  add_tables(launch);
  add_numbers(launch);
}

void StagePrinter::add_tables(LaunchBuilder& launch) const {
  for (std::size_t k = 0; k < stage_.tables.size(); ++k) {
    const auto [shape, down, across, batch_stride] = stage_.tables[k].strided;
    launch.include("gather");
    launch.add("TableBounds", name("bounds", k),
               {shape.rows, shape.cols, shape.count, down, across, batch_stride});
  }
  for (std::size_t k = 0; k < stage_.inputs.size() && !stage_.tables.empty(); ++k) {
    if (const std::string input = name("input", k); !stage_.inputs[k].lookup) {
      launch.write("  ", input, " = ", with_known_strides(stage_.inputs[k], input), ";\n");
    }
  }
}

void StagePrinter::add_numbers(LaunchBuilder& launch) const {
  launch.include("half");
  launch.include("functions");
  for (const Instruction& instruction : stage_.program) {
    if (instruction.kind == Kind::number) {
      launch.add(name("number", instruction.source), stage_.numbers[instruction.source],
                 instruction.type);
    } else if (instruction.kind == Kind::call) {
      launch.include("built_ins");
    }
  }
}

std::string StagePrinter::line(Value value, const char* indent, const std::string& loaded) const {
  const Instruction& instruction = stage_.program[value];
  return text(instruction.kind == Kind::call ? text(indent, user_function(value)) : "",
              definition(value, indent, instruction.kind == Kind::load ? loaded : computed(value)));
}

std::string StagePrinter::line_with_shared_operand(Value value, const char* indent) const {
  const Instruction& instruction = stage_.program[value];
  return instruction.function == Function::divide && !is_complex(instruction.type)
             ? definition(value, indent, call("over_shared_divisor", instruction.operands))
             : line(value, indent, "");
}

std::string StagePrinter::definition(Value value, const char* indent, const std::string& as) const {
  // A stencil leaves the positions of its gathers unused.
  const bool may_be_unused = !stage_.tables.empty() && is_integer(stage_.program[value].type);
  return text(indent, may_be_unused ? "[[maybe_unused]] const " : "const ",
              type_name(stage_.program[value].type), ' ', name("v", value), " = ", as, ";\n");
}

std::string StagePrinter::lines(const char* indices) const {
  std::string all;
  for (Value value = 0; value < stage_.program.size(); ++value) {
    all += line(value, "    ", element(value, indices));
  }
  return all;
}

std::string StagePrinter::element(Value value, const char* indices) const {
  const Instruction& load = stage_.program[value];
  return load.kind == Kind::load ? text(input(load.source), '(', indices, ')') : "";
}

std::string StagePrinter::input(std::size_t k) const {
  const ArrayRef& array = stage_.inputs[k];
  const Accessor accessor = accessor_in(stage_, array);
  const std::string whole = printed(accessor, array, name("input", k));
  return accessor == Accessor::packed ? masked({array.packed.value()}, whole) : whole;
}

std::string StagePrinter::output(std::size_t k) const {
  const ArrayRef& array = stage_.outputs[k];
  const std::string whole = printed(accessor_for(array), array, name("output", k));
  return array.write_mask ? masked(*array.write_mask, whole) : whole;
}

std::string StagePrinter::computed(Value value) const {
  const Instruction& instruction = stage_.program[value];
  const std::string convert = text("Convert<", type_name(instruction.type), ">::from");
  switch (instruction.kind) {
    case Kind::reduced:
      return reduced_[instruction.source];
    case Kind::gather: {
      const std::string bounds = name("bounds", instruction.source);
      return call(text("table_of(", name("table", instruction.source), ", ",
                       with_known_strides(stage_.tables[instruction.source], bounds), ')'),
                  instruction.operands);
    }
    case Kind::pair_at: {
      const ArrayRef& a = stage_.tables[instruction.source];
      const Index width = std::min(run_width(a), run_width(stage_.tables[instruction.other]));
      return call(text("pairs_of<", instruction.function == Function::multiply ? "Dot" : "Distance",
                       ", ", width, ">(", name("table", instruction.source), ", ",
                       name("table", instruction.other), ", ", name("bounds", instruction.source),
                       ".cols)"),
                  instruction.operands);
    }
    case Kind::convert:
      return call(convert, instruction.operands);
    case Kind::apply:
      return call(text("op_", entry_of(instruction.function).name), instruction.operands);
    case Kind::call:
      return text(convert, '(', call(name("User", value) + "::of", instruction.operands), ')');
    case Kind::pairwise:  // a patch has computed it
      return name("pair", value);
    case Kind::load:
    case Kind::number:
      break;
  }
  return name("number", instruction.source);
}

std::string StagePrinter::user_function(Value value) const {
  const Instruction& instruction = stage_.program[value];
  const std::string type =
      text("const ", type_name(stage_.program[instruction.operands.front()].type), ' ');
  const std::string names(instruction.user->parameters);
  return text("struct ", name("User", value), " : BuiltIns { __device__ static auto of(", type,
              boost::replace_all_copy(names, ",", ", " + type), ") { return ",
              instruction.user->body, "; } };\n");
}

void write_lambda(const std::string& name, const Stage& stage, LaunchBuilder& launch) {
  const StagePrinter printer(stage, name + '_');
  printer.add_parameters(launch);
  launch.write("  const auto ", name, " = [=](Index i, Index j) {\n", printer.lines("i, j"),
               "    return ", printer.name("v", stage.results.front()), ";\n  };\n");
}

std::string state_type(Reducer reducer, ElementType type) {
  return text(entry_of(reducer).name, "_state<", type_name(type), ", ", type_name(real_type(type)),
              '>');
}

std::string joint_state(std::span<const Accumulator> accumulators) {
  return accumulators.empty() ? "NoReducer" : nested(accumulators, "Both<", ">", state_of);
}

std::vector<std::string> results_in(std::string state, std::size_t accumulators) {
  std::vector<std::string> results;
  for (; results.size() < accumulators; state += ".rest") {
    results.push_back(text(state, results.size() + 1 < accumulators ? ".first" : "", ".result()"));
  }
  return results;
}

}  // namespace lazuli::detail
