// Fills small.cuh with a run of steps.
#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {
namespace {

constexpr Index small_threads = 256;

Index element_offset(const ArrayRef& array) { return array.address.offset / size_of(array.type); }

class SmallWriter {
 public:
  explicit SmallWriter(const SmallKernel& call) : call_(call) {}

  Launch finish(const Machine& machine) && {
    launch_.include("half");
    for (std::size_t k = 0; k < call_.buffers.size(); ++k) {
      declare(k);
    }
    launch_.write("  finish_copies();\n");
    for (const SmallKernel::Work& work : call_.works) {
      std::visit([&](const auto& step) { this->write(step); }, work);
      ++step_;
    }
    for (const ArrayRef& output : call_.stored_at_the_end) {
      launch_.write("  small::store<", sizes(output), ">(", view(output, "far"), ", ", view(output),
                    ");\n");
    }
    return launch_.finish({1, small_threads, call_.shared_bytes}, machine);
  }

 private:
  // `near` is where the steps find a buffer, and `far` where it lies.
  void declare(std::size_t k) {
    const SmallKernel::Buffer& buffer = call_.buffers[k];
    const auto [home, slot, offset, sparse] = buffer.arrays.front().address;
    const std::string type = type_name(buffer.type());
    const auto is_its_own = [&](const ArrayRef& output) { return buffer.holds(output); };
    if (!buffer.place || buffer.is_loaded ||
        std::ranges::any_of(call_.stored_at_the_end, is_its_own)) {
      launch_.add(type + '*', text("far", k), {Address{home, slot}});
    }
    launch_.write("  ", type, "* const near", k, " = ",
                  buffer.place ? text("reinterpret_cast<", type, "*>(shared_memory<char>() + ",
                                      *buffer.place, ") + ", -buffer.first)
                               : text("far", k),
                  ";\n");
    if (buffer.place && buffer.is_loaded) {
      launch_.write("  small::load<", buffer.end - buffer.first, ">(near", k, " + ", buffer.first,
                    ", far", k, " + ", buffer.first, ");\n");
    }
  }

  static std::string sizes(const ArrayRef& array) {
    return text(array.shape().rows, ", ", array.shape().cols);
  }

  [[nodiscard]] std::string pointer(const ArrayRef& array, const char* where = "near") const {
    const std::size_t k = call_.buffer_of(array);
    const std::string start =
        call_.buffers[k].type() == array.type
            ? text(where, k)
            : text("reinterpret_cast<", type_name(array.type), "*>(", where, k, ')');
    return text(start, " + ", element_offset(array));
  }
  [[nodiscard]] std::string pointer(const std::optional<ArrayRef>& array) const {
    return array ? pointer(*array) : "nullptr";
  }

  [[nodiscard]] std::string view(const ArrayRef& array, const char* where = "near") const {
    return text("small::View<", type_name(array.type), ", ", array.strided.row_stride, ", ",
                array.strided.col_stride, array.conjugated ? ", Use::conjugated" : "", ">{",
                pointer(array, where), '}');
  }

  // The stage's work on the element (i, j). A formula conjugates for itself.
  std::string body_of(const Stage& stage, const StagePrinter& printer) {
    printer.add_numbers(launch_);
    std::string body;
    for (Value value = 0; value < stage.program.size(); ++value) {
      std::string loaded;
      if (const Instruction& load = stage.program[value]; load.kind == Instruction::Kind::load) {
        const ArrayRef& input = stage.inputs[load.source];
        loaded = input.is_counter()
                     ? text(element_offset(input), "L + i * ", input.strided.row_stride, "L + j * ",
                            input.strided.col_stride, 'L')
                     : view(input) + "(i, j)";
      }
      body += printer.line(value, "    ", loaded);
    }
    for (std::size_t k = 0; k < stage.outputs.size(); ++k) {
      body += text("    ", view(stage.outputs[k]), "(i, j) = ", printer.name("v", stage.results[k]),
                   ";\n");
    }
    return body;
  }

  void write(const LoopKernel& given) {
    const LoopKernel loop = given.reduce_to == ReduceTo::per_row ? given.transposed() : given;
    const auto [rows, cols, count] = loop.shape;
    const StagePrinter printer(loop.body, text("step", step_, '_'));
    const std::string body = body_of(loop.body, printer);
    if (!loop.reduces()) {
      return launch_.write("  small::map<", rows, ", ", cols, ">([&](int i, int j) {\n", body,
                           "  });\n");
    }
    const Index results = loop.result_count();
    const Index terms = loop.shape.size() / results;
    // A short sum takes less time than the shuffles that would share it out.
    const Index team = std::clamp<Index>(
        std::min(power_of_two_up_to(terms) / 4, small_threads / power_of_two_from(results)), 1, 32);
    const StagePrinter finish(loop.finish, text("step", step_, "_final_"),
                              results_in("state", loop.accumulators.size()));
    const std::string state = joint_state(loop.accumulators);
    launch_.write("  small::reduce<", state, ", ", results, ", ", terms, ", ", team,
                  ">([&](int k, int t) -> ", state, " {\n    [[maybe_unused]] const int i = t % ",
                  rows, ", j = k + t / ", rows, ";\n", body, "    return ",
                  printer.joint_term(loop.accumulators), ";\n  }, [&](int i, const ", state,
                  "& state) {\n    constexpr int j = 0;\n", body_of(loop.finish, finish),
                  "  });\n");
  }

  std::string times(const Coefficient& coefficient, ElementType type, const char* name) {
    if (coefficient.is_one()) {
      return {};
    }
    launch_.add(text(name, step_), coefficient, coefficient.is_complex() ? type : real_type(type));
    return text(name, step_, " * ");
  }

  void write(const SmallProduct& call) {
    const ElementType type = call.c.type;
    const char* mirrored = call.symmetry == Symmetry::hermitian ? "hermitian" : "symmetric";
    const std::string scaled = times(call.alpha, type, "alpha") + "sum";
    launch_.write("  small::multiply<", sizes(call.c), ", ", call.a.shape().cols,
                  ", small::Result::", call.symmetry ? mirrored : "whole", ">(", view(call.c),
                  ",\n      ", view(call.a), ", ", view(call.b), ",\n      [&](", type_name(type),
                  " sum, [[maybe_unused]] const ", type_name(type), "& old) { return ", scaled,
                  call.beta.is_zero() ? "" : " + " + times(call.beta, type, "beta") + "old",
                  "; });\n");
  }

  void write(const Factorise& call) {
    launch_.include("small_factors");
    const bool is_lu = call.method == Method::lu;
    launch_.write(is_lu ? "  small::getrf<" : "  small::potrf<", call.n, ">(", view(call.a.array),
                  ", ", pointer(call.info),
                  is_lu ? text(", ", pointer(call.vector), ", ", pointer(call.row_scales)) : "",
                  ");\n");
  }

  void write(const TestPivots& call) {
    launch_.include("small_factors");
    const char* how = call.how == device::Factored::lu ? "Factored::lu" : "Factored::cholesky";
    launch_.write("  small::test_pivots<", how, ", ", type_name(call.type), ">({", how, ", ",
                  pointer(call.factors.array), ", ", call.factors.ld, ", ", call.n, ", ", call.n,
                  ", ", pointer(call.diagonal), ", ", call.depth, ", ", pointer(call.scratch),
                  "}, ", pointer(call.dependent), ");\n");
  }

  void write_trsm(const ArrayRef& a, Triangular form, const ArrayRef& b) {
    launch_.include("small_factors");
    launch_.write("  small::trsm<", sizes(b), ", ", power_of_two_from(b.shape().rows),
                  form.triangle == lower ? ", small::Sweep::down" : ", small::Sweep::up",
                  form.diag == Diag::unit ? ", small::Diagonal::unit" : ", small::Diagonal::stored",
                  ">(", view(a), ", ", view(b), ");\n");
  }

  // B*inv(A) = (inv(A')*B')'
  void write(const Trsm& call) {
    const Flip flip{.transposed = call.side == Side::right};
    Triangular form = call.a.form;
    if ((call.a.matrix.op != Op::none) != flip.transposed) {
      form.triangle = opposite(form.triangle);
    }
    write_trsm(call.a.matrix.array.flipped(flip), form, call.b.array.flipped(flip));
  }

  void write(const Getrs& call) {
    const bool is_plain = call.a.op == Op::none;
    const ArrayRef& b = call.b.array;
    const ArrayRef a = call.a.array.flipped({!is_plain, call.a.op == Op::adjoint});
    const std::string exchanges =
        text("  small::exchange_rows<", sizes(b), ", small::Sweep::", is_plain ? "down" : "up",
             ">(", view(b), ", ", pointer(call.swaps), ");\n");
    launch_.write(is_plain ? exchanges : "");
    write_trsm(a, {lower, is_plain ? Diag::unit : Diag::stored}, b);
    write_trsm(a, {upper, is_plain ? Diag::stored : Diag::unit}, b);
    launch_.write(is_plain ? "" : exchanges);
  }

  void write(const Check& call) {
    const Findings& found = call.findings;
    launch_.include("check");
    launch_.add("Index*", text("log", step_), {FailureWord{}});
    launch_.write("  small::map<1, 1>([&](int, int) {\n    judge({", pointer(found.non_finite),
                  ", ", call.code_of(found.if_counted), "}, {reinterpret_cast<const int*>(",
                  found.info ? pointer(found.info) : "0", "), ", call.code_of(found.if_info),
                  "}, {", pointer(found.dependent), ", ", call.code_of(Cause::singular), "}, ",
                  call.code_of(Cause::refused), ", ", call.code_of(Cause::overflow), ",\n      {",
                  pointer(found.failed_before), ", ", pointer(call.failed), ", log", step_,
                  "});\n  });\n");
  }

  const SmallKernel& call_;
  LaunchBuilder launch_{"small"};
  int step_ = 0;
};

}  // namespace

std::vector<Launch> launches_of(const SmallKernel& call, const Machine& machine) {
  return {SmallWriter(call).finish(machine)};
}

}  // namespace lazuli::detail
