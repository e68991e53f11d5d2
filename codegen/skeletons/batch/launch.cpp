// Fills the kernels for batches.
#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {
namespace {

using BufferRole = FusedBatch::Role;

constexpr int batch_threads = 128;

const char* name_of(device::BatchMethod method) {
  constexpr std::array names{"BatchMethod::lu", "BatchMethod::cholesky", "BatchMethod::substitute"};
  return names.at(static_cast<std::size_t>(method));
}

std::string stack_type(const ArrayRef& array) {
  return text("Stack<", type_name(array.type), array.is_counter() ? ">" : "*>");
}

std::vector<Field> stack_fields(const ArrayRef& array) {
  std::vector<Field> fields = fields_of(array);
  fields.emplace_back(member_stride(array));
  return fields;
}

constexpr Index failure_counter_bytes = 2 * sizeof(Index);

void add_failures(LaunchBuilder& launch) {
  constexpr ScratchArea::Kind counters = ScratchArea::Kind::counters;
  launch.add("Failures", "failures",
             {ScratchArea{counters}, ScratchArea{counters, sizeof(Index)}, FailureWord{}});
}

class FusedBatchWriter {
 public:
  explicit FusedBatchWriter(const FusedBatch& call) : call_(call) {}

  Launch finish(const Machine& machine) && {
    launch_.add("count", call_.count);
    launch_.include("half");
    launch_.write("  const Members<", call_.members_per_block, ", ", batch_threads,
                  "> members(count);\n");
    for (std::size_t k = 0; k < call_.buffers.size(); ++k) {
      declare(call_.buffers[k], k);
    }
    write_moves(BufferRole::read, "load");
    launch_.write("  finish_copies();\n");
    for (const FusedBatch::Step& step : call_.steps) {
      std::visit([&](const auto& work) { this->write(work, step); }, step.work);
    }
    launch_.write(call_.can_fail() ? "  failures.finish();\n" : "");
    write_moves(BufferRole::written, "store");
    add_failures(launch_);
    return launch_.finish({.blocks = device::divide_up(call_.count, call_.members_per_block),
                           .threads = batch_threads,
                           .resident_blocks = resident_blocks(),
                           .counter_bytes = failure_counter_bytes},
                          machine);
  }

 private:
  // The rare path that tests a solve's pivots would take registers that cost a block on each
  // multiprocessor. Members this small do without them.
  [[nodiscard]] std::optional<int> resident_blocks() const {
    const auto is_small = [](const FusedBatch::Buffer& buffer) {
      const Shape shape = buffer.array.shape();
      return shape.rows * shape.cols * size_of(buffer.array.type) <=
             36 * size_of(ElementType::float32);
    };
    return call_.can_fail() && std::ranges::all_of(call_.buffers, is_small) ? std::optional(7)
                                                                            : std::nullopt;
  }

  void declare(const FusedBatch::Buffer& buffer, std::size_t k) {
    const auto& [role, array, pitch] = buffer;
    if (role != BufferRole::kept) {
      launch_.add(stack_type(array), text("array", k), stack_fields(array));
    }
    if (role != BufferRole::counter) {
      launch_.write(
          "  alignas(16) __shared__ ", type_name(array.type), " buffer", k, '[',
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
                  small(step.result), ", [&](int member, int i, int j) {\n");
    for (Value value = 0; value < stage.program.size(); ++value) {
      const Instruction& instruction = stage.program[value];
      const bool loads = instruction.kind == Instruction::Kind::load;
      launch_.write(
          printer.line(value, "    ", loads ? element(step.inputs[instruction.source]) : ""));
    }
    launch_.write("    return ", printer.name("v", stage.results.front()), ";\n  });\n");
  }

  [[nodiscard]] std::string operands(const FusedBatch::Step& step) const {
    return text(small(step.result), ",\n      ", small(step.inputs.front()), ", ",
                step.inputs.size() > 1 ? small(step.inputs.back()) : "SmallIdentity{}");
  }

  void write(FusedBatch::Product product, const FusedBatch::Step& step) {
    launch_.write("  members.multiply<", step.shape.rows, ", ", step.shape.cols, ", ",
                  product.depth, ">(", operands(step), ");\n");
  }

  void write(device::BatchMethod method, const FusedBatch::Step& step) {
    launch_.write("  members.solve<", name_of(method), ", ", step.shape.rows, ", ", step.shape.cols,
                  ">(", operands(step), ", ", code_before_outcomes(method), ", failures);\n");
  }

  const FusedBatch& call_;
  LaunchBuilder launch_{"members"};
  int stages_ = 0;
};

// The phase is 0 before the vendor's routines, and 1 after them.
Launch large_systems(const BatchSolve& call, std::uint8_t phase, const Machine& machine) {
  const Shape shape = call.x.shape();
  const Address pointers = call.lists.value().address;
  Address infos = pointers;
  infos.offset += 2 * shape.count * Index{sizeof(void*)};
  std::vector<Field> fields{shape.rows, shape.cols};
  for (const std::optional<ArrayRef>& array :
       {std::optional(call.a), call.b, call.factors, std::optional(call.x)}) {
    std::ranges::copy(
        array ? stack_fields(*array) : std::vector<Field>{nullptr, Index{0}, Index{0}, Index{0}},
        std::back_inserter(fields));
  }
  fields.insert(fields.end(),
                {pointers, infos, call.scratch ? Field(call.scratch->address) : Field(nullptr)});
  const char* method = name_of(call.method);
  LaunchBuilder launch("large_systems");
  launch.add(text("LargeSystems<", type_name(call.x.type), '>'), "systems", fields);
  launch.add("phase", enumerator("Phase", phase));
  add_failures(launch);
  launch.write("  phase == Phase::before ? systems.prepare<", method,
               ">()\n                         : systems.judge<", method, ">(",
               code_before_outcomes(call.method), ", failures);\n");
  return launch.finish(
      {.blocks = shape.count, .threads = batch_threads, .counter_bytes = failure_counter_bytes},
      machine);
}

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
  launch.add(stack_type(call.from), "from", stack_fields(call.from));
  launch.add(stack_type(call.to), "to", stack_fields(call.to));
  launch.write("  copy_members(rows, cols, count, from, to);\n");
  return {
      launch.finish({device::divide_up(shape.size(), copying_threads), copying_threads}, machine)};
}

std::vector<Launch> launches_of(const BatchSolve& call, const Machine& machine) {
  std::vector launches{large_systems(call, 0, machine), large_systems(call, 1, machine)};
  // The test has a thread for each pivot, and idle warps would keep other members waiting.
  if (call.x.shape().rows <= 32 && call.method != device::BatchMethod::cholesky) {
    launches.back().grid.threads = 32;
  }
  return launches;
}

}  // namespace lazuli::detail
