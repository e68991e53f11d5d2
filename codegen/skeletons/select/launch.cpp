// Tunes and fills the kernels that select. The constants here were measured on an H100.
#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {
namespace {

using device::divide_up;

const char* key_type_of(const Select& call) { return call.bits == 32 ? "WordKey" : "WholeKey"; }

std::vector<Launch> radix_passes(const Select& call, const Machine& machine) {
  constexpr int threads = 256;
  // A short line has too few keys to fill more bins.
  const int digit_bits = call.shape.rows < 1 << 14 ? 8 : 11;
  const Index parts = std::min(divide_up(8 * machine.multiprocessors, call.shape.cols),
                               divide_up(call.shape.rows, 1 << 14));
  const Index counters = parts > 1 ? call.shape.cols * ((2 << digit_bits) + 2) : 0;
  std::vector<Launch> launches;
  for (int known = 0; known < call.bits; known += digit_bits) {
    LaunchBuilder launch("radix_select");
    launch.add("RadixPass", "pass",
               {call.shape.rows, call.rank, static_cast<int>(parts), known, call.found.address,
                call.positions.address, ScratchArea{ScratchArea::Kind::counters}});
    write_lambda("key_at", call.keys, launch);
    launch.write("  RadixSelect<", key_type_of(call), ", ", threads, ", ", digit_bits,
                 ">(pass).run(key_at);\n");
    launches.push_back(launch.finish({.blocks = call.shape.cols * parts,
                                      .threads = threads,
                                      .counter_bytes = counters * Index{sizeof(unsigned)}},
                                     machine));
  }
  return launches;
}

Launch least_keys(const Select& call, const Machine& machine) {
  const auto [length, lines, count] = call.shape;
  const bool goes_across = lines > 1 && call.keys.layout() == row_major;
  const int warps =
      goes_across ? static_cast<int>(std::min<Index>(power_of_two_from(lines), 8)) : 4;
  LaunchBuilder launch("least_keys");
  launch.add("LineParts", "all",
             {lines, static_cast<int>(length), static_cast<int>(call.parts),
              static_cast<int>(call.kept())});
  launch.add("Strided<Index>", "found", fields_of(call.found));
  launch.add("Strided<Index>", "positions", fields_of(call.positions));
  write_lambda("key_at", call.keys, launch);
  launch.write("  LeastKeys<", key_type_of(call), ", ", divide_up(call.kept(), 32), ", ", warps,
               goes_across ? ", KeysRun::across" : ", KeysRun::along",
               ">(all).run(key_at, found, positions);\n");
  return launch.finish(
      {goes_across ? divide_up(lines, warps) * call.parts : divide_up(lines * call.parts, warps),
       32 * warps},
      machine);
}

}  // namespace

std::vector<Launch> launches_of(const Select& call, const Machine& machine) {
  return call.wanted == Sorted::bracket ? radix_passes(call, machine)
                                        : std::vector{least_keys(call, machine)};
}

}  // namespace lazuli::detail
