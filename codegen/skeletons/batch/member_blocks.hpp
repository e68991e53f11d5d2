// What the kernels share in which a block or a cluster has one member.
#pragma once

#include <lazuli/codegen/skeletons/batch/stack_fields.hpp>

namespace lazuli::detail {

inline Launch with_failures(LaunchBuilder& launch, Grid grid, const Machine& machine) {
  add_failures(launch);
  launch.write("  // It has ", grid.shared_bytes, " bytes of dynamic shared memory.\n");
  grid.counter_bytes = failure_counter_bytes;
  return launch.finish(grid, machine);
}

inline Launch with_a_block_for_each(LaunchBuilder& launch, Index count, Index warps,
                                    const Machine& machine, Index shared_bytes = 0) {
  return with_failures(launch, {count, static_cast<int>(32 * warps), shared_bytes}, machine);
}

// It is 0 unless it fits beside the kernel's own arrays. It is rounded up, so that sizes share
// kernels.
inline Index bytes_to_stage(Index elements, ElementType type, const Machine& machine) {
  const Index bytes = device::divide_up(elements * size_of(type), 6 << 10) * (6 << 10);
  return bytes + (4 << 10) <= machine.shared_bytes ? bytes : 0;
}

}  // namespace lazuli::detail
