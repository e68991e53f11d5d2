#include <lazuli/codegen/skeletons/common/stage_printer.hpp>

#include <boost/algorithm/string/replace.hpp>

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

}  // namespace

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
  add_numbers(launch);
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
  return text(instruction.kind == Kind::call ? text(indent, user_function(value)) : "", indent,
              "const ", type_name(instruction.type), ' ', name("v", value), " = ",
              instruction.kind == Kind::load ? loaded : computed(value), ";\n");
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
    case Kind::convert:
      return call(convert, instruction.operands);
    case Kind::apply:
      return call(text("op_", entry_of(instruction.function).name), instruction.operands);
    case Kind::call:
      return text(convert, '(', call(name("User", value) + "::of", instruction.operands), ')');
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

}  // namespace lazuli::detail
