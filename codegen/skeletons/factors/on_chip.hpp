// The kernel of on_chip.cuh, for the members of a batch.
#pragma once

#include <lazuli/codegen/skeletons/common/launch.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

Launch solve_members_on_chip(const BatchSolve& call, const Machine& machine);
Launch factorise_members_on_chip(const BatchFactorise& call, const Machine& machine);

}  // namespace lazuli::detail
