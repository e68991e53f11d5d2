// The one interface of the skeletons. A skeleton is a hand-tuned kernel with holes for element
// programs. Its folder has the device code, and the function that tunes and fills it for a call.
#pragma once

#include <lazuli/codegen/skeletons/common/launch.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// A call that only the vendor runs has no such function.
#define LAZULI_LAUNCHES(C) std::vector<Launch> launches_of(const C& call, const Machine& machine);
LAZULI_CALLS(LAZULI_LAUNCHES)
#undef LAZULI_LAUNCHES

// In order. There are none if the vendor's routine does all the work.
inline std::vector<Launch> all_launches_of(const Call& call, const Machine& machine) {
  return std::visit(
      [&]<class C>(const C& chosen) -> std::vector<Launch> {
        if constexpr (C::on_gpu == OnGpu::vendor || C::on_gpu == OnGpu::never) {
          return {};
        } else {
          return launches_of(chosen, machine);
        }
      },
      call);
}

// Each fused transform takes over the loop or the transform that alone reads its result. One that
// is then still nothing but a transform goes to the library.
void fuse_transforms(PlanData& plan);

// Each run of steps on small members becomes one kernel, unless it is all elementwise.
void fuse_members(PlanData& plan);

// A decomposition of members that are larger writes its pieces where they would be copied to.
void write_pieces_in_place(PlanData& plan);

// Each run of a capture's steps on small matrices becomes one kernel.
void fuse_small(PlanData& plan);

// So do the reductions along the lines of a matrix, with the loops that use their results.
void fuse_lines(PlanData& plan);

}  // namespace lazuli::detail
