// Fills large_jacobi.cuh and rough_vectors.cuh.
#include <lazuli/codegen/skeletons/batch/member_blocks.hpp>
#include <lazuli/codegen/skeletons/spectra/large_jacobi.hpp>
#include <lazuli/codegen/target/spectra.hpp>

namespace lazuli::detail {

Launch large_jacobi(const BatchFactorise& call, const Machine& machine) {
  const auto [rows, cols, count] = call.a.shape();
  const bool is_svd = call.method == Method::svd;
  std::vector fields = stack_fields({call.a, call.room, call.results[0], call.results[1],
                                     is_svd ? std::optional(call.results[2]) : std::nullopt,
                                     call.start, call.a_times_start});
  fields.insert(fields.end(), {static_cast<int>(rows), static_cast<int>(cols)});
  const ElementType type = call.a.type;
  LaunchBuilder launch("large_jacobi");
  const auto write = [&](const std::string& sweeps, const char* is_staged) {
    launch.add(text("LargeJacobi<", type_name(type), ", Spectrum::", routine_of(call.method), ", ",
                    most_columns_for_jacobi, ", ", sweeps, ", ", is_staged, '>'),
               "members", fields);
    launch.write("  members.decompose(", code_before_outcomes(call.method), ", failures);\n");
  };
  if (const auto sweeps = sweeps_in_registers(type, call.a.shape(), is_svd ? cols : 0, machine)) {
    const auto [width, teams, upper, lower, cluster_blocks, resident_blocks] = *sweeps;
    write(text("OddEvenSweeps<", type_name(type), ", ", width, ", ", teams, ", ", upper, ", ",
               lower, ", ", cluster_blocks, '>'),
          "false");
    return with_failures(launch,
                         {.blocks = count * cluster_blocks,
                          .threads = static_cast<int>(teams * width),
                          .shared_bytes = sweeps->shared_bytes(type),
                          .resident_blocks = resident_blocks,
                          .cluster_blocks = cluster_blocks},
                         machine);
  }
  const Index staged = bytes_to_stage(call.room.value().shape().rows * cols, type, machine);
  write(text("SweepsInPlace<", type_name(type), '>'), staged > 0 ? "true" : "false");
  return with_a_block_for_each(
      launch, count, std::clamp<Index>(cols / 2, 1, count > machine.multiprocessors ? 16 : 32),
      machine, staged);
}

std::vector<Launch> launches_of(const EstimateVectors& call, const Machine& machine) {
  const auto [n, cols, count] = call.vectors.shape();
  const Index order = EstimateVectors::padded(n);
  const auto [width, resident_blocks] = teams_for_estimate(call, machine);
  std::vector fields = stack_fields({call.lower, call.whole, call.vectors});
  fields.insert(fields.end(), {call.reflectors.address, call.room.address, static_cast<int>(n)});
  LaunchBuilder launch("rough_vectors");
  launch.add(text("RoughVectors<", type_name(call.vectors.type), ", ", order, ", ", width, '>'),
             "members", fields);
  launch.write("  members.estimate();\n");
  return {launch.finish({.blocks = count,
                         .threads = static_cast<int>(order * width),
                         .resident_blocks = resident_blocks},
                        machine)};
}

}  // namespace lazuli::detail
