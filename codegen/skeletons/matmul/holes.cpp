#include <lazuli/codegen/skeletons/matmul/holes.hpp>

namespace lazuli::detail {
namespace {

// Whether one instruction can move each run of so many rows.
bool has_aligned_runs(const ArrayRef& array, Index width) {
  const Index bytes = std::min(width * size_of(array.type), widest_access);
  const auto keeps_alignment = [&](Index stride) {
    return stride * size_of(array.type) % bytes == 0;
  };
  return accessor_for(array) == Accessor::contiguous && array.alignment >= bytes &&
         keeps_alignment(array.strided.col_stride) && keeps_alignment(member_stride(array));
}

}  // namespace

HolePrinter::HolePrinter(const Stage& stage, const std::string& name, Index width, Reads reads,
                         LaunchBuilder& launch)
    : stage_(stage),
      printer_(stage, name + '_', {"sum"}),
      width_(width),
      reads_(reads),
      launch_(launch) {
  printer_.add_parameters(launch);
}

std::string HolePrinter::formula(const std::string& sum) {
  std::string parameters;
  std::string accessors;
  for (std::size_t k = 0; k < stage_.inputs.size(); ++k) {
    const ArrayRef& input = stage_.inputs[k];
    parameters += text(k == 0 ? "" : ", ", type_name(input.type), " element", k);
    accessors += ",\n        " + (input.is_plain() || input.is_counter()
                                      ? plain(input, printer_.name("input", k))
                                      : printer_.input(k));
  }
  std::string body = "{\n";
  const std::vector<Varying> varying = stage_.varying();
  for (Value value = 0; value < stage_.program.size(); ++value) {
    const Instruction& instruction = stage_.program[value];
    const auto is_scalar = [&](Value of) { return !varying[of].down && !varying[of].across; };
    if (reads_ == Reads::by_fragments && instruction.kind == Instruction::Kind::apply &&
        !is_scalar(value) && is_scalar(instruction.operands.back())) {
      launch_.include("shared_divisor");
      body += printer_.line_with_shared_operand(value, "      ");
    } else {
      body += printer_.line(value, "      ", text("element", instruction.source));
    }
  }
  body += text("      return ", printer_.name("v", stage_.results.front()), ";\n    }");
  return text(
      reads_ == Reads::by_fragments ? "streamed::unrolled" : text("matmul::formula<", width_, '>'),
      "([=](", parameters, ") ",
      sum.empty() ? body : text("{ return [=](", sum, " sum) ", body, "; }"), accessors, ')');
}

std::string HolePrinter::output() {
  const ArrayRef& array = stage_.outputs.front();
  return array.is_plain() ? plain(array, printer_.name("output", 0)) : printer_.output(0);
}

std::string HolePrinter::plain(const ArrayRef& array, const std::string& parameter) {
  std::string name = parameter;
  if (reads_ == Reads::by_fragments) {
    launch_.include("gather");
    name = with_known_strides(array, name);
  }
  if (member_stride(array) != 0) {
    launch_.add(parameter + "_stride", member_stride(array));
    name = text("member_of(", name, ", member, ", parameter, "_stride)");
  }
  if (array.is_counter()) {
    return name;
  }
  const std::string type = type_name(array.type);
  const bool is_special = width_ > 1 && reads_ == Reads::often;
  if (is_special && has_aligned_runs(array, width_)) {
    return text("Contiguous<", type, ">{{", name, "}}");
  }
  return is_special && array.strided.row_stride == 0 ? text("Repeated<", type, ">{{", name, "}}")
                                                     : text("Strided<", type, ">{", name, '}');
}

void write_for_a_member(const std::string& name, const std::string& value, LaunchBuilder& launch) {
  launch.write("  const auto ", name, " = [=]([[maybe_unused]] Index member) {\n    return ", value,
               ";\n  };\n");
}

void write_factors(const Stage& left, const Stage& right, Reads reads, LaunchBuilder& launch) {
  for (const auto& [stage, name] : {std::pair{&left, "left"}, std::pair{&right, "right"}}) {
    const Index width = is_complex(stage->program[stage->results.front()].type) ? 4 : 8;
    write_for_a_member(name, HolePrinter(*stage, name, width, reads, launch).formula(), launch);
  }
  launch.write("  const auto factors = matmul::factors<form>(panel, left, right);\n");
}

void write_result(const TiledProduct& call, LaunchBuilder& launch) {
  const Index widest = (is_half(call.finish.outputs.front().type) ? 8 : 4) / call.form.reals;
  const bool takes_runs = call.form.mirror == matmul::Mirror::none &&
                          call.size.result.rows % widest == 0 &&
                          has_aligned_runs(call.finish.outputs.front(), widest);
  const Index width = takes_runs ? widest : 1;
  const std::string sum = type_name(computed_type(call.type));
  HolePrinter printer(call.finish, "result", width, Reads::often, launch);
  launch.add("rows", call.size.result.rows);  // the order of a packed array
  const std::string formula = printer.formula(sum);
  write_for_a_member("result",
                     text("matmul::epilogue<", sum, ", ", width, ">(", formula, ",\n        ",
                          printer.output(), ')'),
                     launch);
}

}  // namespace lazuli::detail
