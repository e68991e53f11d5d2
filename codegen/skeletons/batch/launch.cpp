// Fills the kernels for small members.
#include <lazuli/codegen/skeletons/batch/member_buffers.hpp>
#include <lazuli/codegen/skeletons/batch/stack_fields.hpp>
#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {
namespace {

using BufferRole = FusedBatch::Role;

class FusedBatchWriter {
 public:
  explicit FusedBatchWriter(const FusedBatch& call) : call_(call) {}

  Launch finish(const Machine& machine) && {
    launch_.add("count", call_.count);
    launch_.include("half");
    launch_.write("  const Members<", call_.members_per_block, ", ", call_.threads,
                  has_a_thread_for_a_member() ? ", WorkUnit::member" : ", WorkUnit::element",
                  "> members(count);\n");
    for (std::size_t k = 0; k < call_.buffers.size(); ++k) {
      declare(call_.buffers[k], k);
    }
    write_moves(BufferRole::read, "load");
    launch_.write("  finish_copies();\n");
    for (const FusedBatch::Step& step : call_.steps) {
      std::visit([&](const auto& work) { this->write(work, step); }, step.work);
    }
    launch_.write(has_a_thread_for_a_member() ? "  __syncthreads();\n" : "");
    launch_.write(call_.can_fail() ? "  failures.finish();\n" : "");
    write_moves(BufferRole::written, "store");
    add_failures(launch_);
    return launch_.finish({.blocks = device::divide_up(call_.count, call_.members_per_block),
                           .threads = call_.threads,
                           .resident_blocks = resident_blocks(),
                           .counter_bytes = failure_counter_bytes},
                          machine);
  }

 private:
  [[nodiscard]] bool has_a_thread_for_a_member() const {
    return call_.work_unit == FusedBatch::WorkUnit::member;
  }

  // The rare path that tests a solve's pivots would take registers that cost a block on each
  // multiprocessor. Members this small do without them.
  [[nodiscard]] std::optional<int> resident_blocks() const {
    const auto is_small = [](const FusedBatch::Buffer& buffer) {
      const Shape shape = buffer.array.shape();
      return shape.rows * shape.cols * size_of(buffer.array.type) <=
             36 * size_of(ElementType::float32);
    };
    const auto decomposes = [](const FusedBatch::Step& step) {
      return std::holds_alternative<Method>(step.work);
    };
    const auto is_small_for_teams = [&](const FusedBatch::Step& step) {
      const auto* method = std::get_if<device::BatchMethod>(&step.work);
      return method != nullptr && *method == device::BatchMethod::lu &&
             size_of(type_of(step)) == 4 &&
             !fits_a_thread(*method, type_of(step), step.shape.rows) && step.shape.rows <= 16;
    };
    if (has_a_thread_for_a_member() || std::ranges::any_of(call_.steps, is_small_for_teams)) {
      return 4;
    }
    return call_.can_fail() && std::ranges::all_of(call_.buffers, is_small) &&
                   std::ranges::none_of(call_.steps, decomposes)
               ? std::optional(7)
               : std::nullopt;
  }

  void declare(const FusedBatch::Buffer& buffer, std::size_t k) {
    const auto& [role, array, pitch, lies_in] = buffer;
    if (role != BufferRole::kept) {
      add_stack(text("array", k), array, launch_);
    }
    if (lies_in) {
      launch_.write("  auto* const buffer", k, " = buffer", *lies_in, ";\n");
    } else if (role != BufferRole::counter) {
      launch_.write(
          call_.is_in_registers(buffer) ? "  " : "  alignas(16) __shared__ ", type_name(array.type),
          " buffer", k, '[',
          std::max(pitch * call_.members_per_block, array.shape().rows * array.shape().cols),
          "];\n");
    }
  }

  void write_moves(BufferRole role, const char* verb) {
    for (std::size_t k = 0; k < call_.buffers.size(); ++k) {
      const FusedBatch::Buffer& buffer = call_.buffers[k];
      const auto [shape, down, across, stride] = buffer.array.strided;
      const bool is_tight =
          shape.cols == 1 && (down == 1 || shape.rows == 1) && stride == shape.rows;
      if (buffer.role == role) {
        launch_.write("  members.", verb, '<', shape.rows, ", ", shape.cols, ", ", buffer.pitch,
                      is_tight ? ", Contiguity::tight" : ", Contiguity::strided", ">(array", k,
                      ", buffer", k, ");\n");
      }
    }
  }

  [[nodiscard]] std::string small(const FusedBatch::View& view) const {
    const FusedBatch::Buffer& buffer = call_.buffers[view.buffer];
    return text("Small<", type_name(buffer.array.type), ", ", buffer.pitch, ", ", view.row_stride,
                ", ", view.col_stride, view.conjugated ? ", Use::conjugated" : "", ">{buffer",
                view.buffer, " + ", view.offset, '}');
  }

  [[nodiscard]] std::string element(const FusedBatch::View& view) const {
    return call_.buffers[view.buffer].role == BufferRole::counter
               ? text("array", view.buffer, "(members.index_of(member), i, j)")
               : small(view) + "(member, i, j)";
  }

  void write(const Stage& stage, const FusedBatch::Step& step) {
    const StagePrinter printer(stage, text("step", stages_++, '_'));
    printer.add_numbers(launch_);
    launch_.write("  members.map<", step.shape.rows, ", ", step.shape.cols, ">(",
                  small(step.results.front()), ", [&](int member, int i, int j) {\n");
    for (Value value = 0; value < stage.program.size(); ++value) {
      const Instruction& instruction = stage.program[value];
      const bool loads = instruction.kind == Instruction::Kind::load;
      launch_.write(
          printer.line(value, "    ", loads ? element(step.inputs[instruction.source]) : ""));
    }
    launch_.write("    return ", printer.name("v", stage.results.front()), ";\n  });\n");
  }

  [[nodiscard]] std::string operands(const FusedBatch::Step& step) const {
    return text(small(step.results.front()), ",\n      ", small(step.inputs.front()), ", ",
                step.inputs.size() > 1 ? small(step.inputs.back()) : "SmallIdentity{}");
  }

  void write(FusedBatch::Product product, const FusedBatch::Step& step) {
    launch_.write("  members.multiply<", step.shape.rows, ", ", step.shape.cols, ", ",
                  product.depth, ">(", operands(step), ");\n");
  }

  [[nodiscard]] std::string smalls(std::span<const FusedBatch::View> views) const {
    std::string list;
    for (const FusedBatch::View& view : views) {
      list += text(",\n      ", small(view));
    }
    return list;
  }

  [[nodiscard]] ElementType type_of(const FusedBatch::Step& step) const {
    return call_.buffers[step.results.front().buffer].array.type;
  }

  void write(device::BatchMethod method, const FusedBatch::Step& step) {
    const std::string sizes = text(name_of(method), ", ", step.shape.rows, ", ", step.shape.cols);
    if (!is_for_teams(step.work, type_of(step), step.shape.rows)) {
      launch_.write("  members.solve<", sizes, ">(", operands(step));
    } else if (launch_.include("member_solves"); method == device::BatchMethod::cholesky) {
      launch_.write("  cholesky_by_teams<", step.shape.rows, ">(members", smalls(step.results),
                    smalls(step.inputs));
    } else {
      launch_.write("  solve_by_teams<", sizes, ">(members, ", operands(step),
                    smalls(std::span(step.results).subspan(1)));
    }
    launch_.write(", ", code_before_outcomes(method), ", failures);\n");
  }

  void write(Method method, const FusedBatch::Step& step) {
    const auto [rows, cols, count] = step.shape;
    const bool is_by_threads = method == Method::eigh && fits_a_thread(type_of(step), rows);
    launch_.include(method == Method::lu ? "member_solves" : "member_spectra");
    launch_.write("  ", routine_of(method), is_by_threads ? "_by_threads<" : "_by_teams<", rows,
                  method == Method::qr || method == Method::svd ? text(", ", cols) : "",
                  ">(members", smalls(step.inputs), smalls(step.results), ", ",
                  code_before_outcomes(method), ", failures);\n");
  }

  const FusedBatch& call_;
  LaunchBuilder launch_{"members"};
  int stages_ = 0;
};

}  // namespace

std::vector<Launch> launches_of(const FusedBatch& call, const Machine& machine) {
  return {FusedBatchWriter(call).finish(machine)};
}

std::vector<Launch> launches_of(const BatchCopy& call, const Machine& machine) {
  constexpr int copying_threads = 256;
  const Shape shape = call.to.shape();
  LaunchBuilder launch("stacks");
  launch.include("half");
  launch.add("rows", shape.rows);
  launch.add("cols", shape.cols);
  launch.add("count", shape.count);
  add_stack("from", call.from, launch);
  add_stack("to", call.to, launch);
  launch.write("  copy_members(rows, cols, count, from, to);\n");
  return {
      launch.finish({device::divide_up(shape.size(), copying_threads), copying_threads}, machine)};
}

}  // namespace lazuli::detail
