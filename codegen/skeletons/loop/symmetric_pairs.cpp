// Fills symmetric_pairs.cuh.
#include <lazuli/codegen/skeletons/loop/symmetric_pairs.hpp>

#include <lazuli/codegen/skeletons/loop/patch_printer.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

// A loop's sums of element(pair)*weight(j).
struct KernelProduct {
  Value pair;
  Value element;
  std::optional<Value> weight;
};

// Only the pair may change down the loop, and what is computed from it may read no weight.
bool is_symmetric(const Stage& body, Value value, const std::vector<Varying>& varying) {
  using enum Instruction::Kind;
  const Instruction& instruction = body.program[value];
  if (instruction.kind == pairwise) {
    return instruction.source == instruction.other;
  }
  const auto is_a_weight = [&](Value v) { return varying[v].across && !varying[v].down; };
  return instruction.kind != gather && instruction.kind != pair_at &&
         (!varying[value].down ||
          (instruction.kind != load && std::ranges::none_of(instruction.operands, is_a_weight)));
}

std::optional<KernelProduct> as_kernel_product(const LoopKernel& loop) {
  const Stage& body = loop.body;
  if (loop.reduce_to != ReduceTo::per_row || loop.shape.rows != loop.shape.cols ||
      loop.accumulators.size() != 1 || !body.outputs.empty()) {
    return std::nullopt;
  }
  const auto& [reducer, type, factors] = loop.accumulators.front();
  const std::vector<Value> pairs = pairs_in(body);
  const std::vector<Varying> varying = body.varying();
  const auto is_element = [&](Value value) { return varying[value].down; };
  const auto has_the_type = [&, own = type](Value v) { return body.program[v].type == own; };
  bool suits = reducer == Reducer::sum && pairs.size() == 1 && has_the_type(pairs.front()) &&
               std::ranges::all_of(factors, has_the_type) &&
               std::ranges::count_if(factors, is_element) == 1;
  for (Value value = 0; suits && value < body.program.size(); ++value) {
    suits = is_symmetric(body, value, varying);
  }
  if (!suits) {
    return std::nullopt;
  }
  const auto weight = std::ranges::find_if_not(factors, is_element);
  return KernelProduct{pairs.front(), *std::ranges::find_if(factors, is_element),
                       weight != factors.end() ? std::optional(*weight) : std::nullopt};
}

// Defines the lambdas `element` and `weight`.
void write_factors(const Stage& body, const KernelProduct& product, LaunchBuilder& launch) {
  const StagePrinter printer(body, "");
  const std::string type = type_name(body.program[product.pair].type);
  const std::vector<Varying> varying = body.varying();
  printer.add_parameters(launch);
  std::string of_element;
  std::string of_weight;
  for (Value value = 0; value < body.program.size(); ++value) {
    if (varying[value].across) {
      (varying[value].down ? of_element : of_weight) +=
          printer.line(value, "    ", printer.element(value, "0, j"));
    } else {
      launch.write(printer.line(value, "  ", printer.element(value, "0, 0")));
    }
  }
  launch.write("  const auto element = [=](", type, ' ', printer.name("pair", product.pair),
               ") {\n", of_element, "    return ", printer.name("v", product.element),
               ";\n  };\n  const auto weight = [=](Index j) -> ", type, " {\n", of_weight,
               "    return ", product.weight ? printer.name("v", *product.weight) : "1",
               ";\n  };\n");
}

}  // namespace

std::optional<std::vector<Launch>> by_symmetric_pairs(const LoopKernel& loop,
                                                      const Machine& machine) {
  if (loop.reduce_to == ReduceTo::per_col && loop.body.has_pairs()) {
    return by_symmetric_pairs(loop.transposed(), machine);
  }
  const std::optional<KernelProduct> product = as_kernel_product(loop);
  if (!product) {
    return std::nullopt;
  }
  const Instruction& pair = loop.body.program[product->pair];
  const Shape points = loop.body.tables[pair.source].shape();
  const std::optional<SymmetricStrips> strips = strips_for_points(pair.type, points, machine);
  if (!strips) {
    return std::nullopt;
  }
  const std::string type = type_name(pair.type);
  const Index count = device::divide_up(points.rows, strips->rows);
  const Index bytes = count * points.rows * size_of(pair.type);
  const auto start = [&] {
    LaunchBuilder launch("symmetric_pairs");
    launch.add(text("StripSums<", type, '>'), "sums",
               {ScratchArea{ScratchArea::Kind::partial_sums}, points.rows, strips->rows});
    return launch;
  };
  constexpr int threads = SymmetricStrips::threads;
  LaunchBuilder first = start();
  write_factors(loop.body, *product, first);
  first.write(
      "  SymmetricPairs<", type,
      pair.function == Function::multiply ? ", Pairing::product, " : ", Pairing::distance, ",
      points.cols, ", ", strips->rows_of_a_thread, ", ", threads,
      ", decltype(element), decltype(weight)>(table", pair.source,
      ", sums, element, weight).multiply();\n");

  LaunchBuilder second = start();
  second.include("reducers");
  second.write("  using State = ", joint_state(loop.accumulators), ";\n");
  write_finish(loop, second);
  second.write(
      "  if (const Index k = Index{blockIdx.x} * blockDim.x + thread(); k < sums.rows) {\n",
      "    finish(k, State::of(sums.total(k)));\n  }\n");
  return std::vector{first.finish({.blocks = count * (count + 1) / 2,
                                   .threads = threads,
                                   .resident_blocks = 3,
                                   .partial_bytes = bytes},
                                  machine),
                     second.finish({.blocks = device::divide_up(points.rows, threads),
                                    .threads = threads,
                                    .partial_bytes = bytes},
                                   machine)};
}

}  // namespace lazuli::detail
