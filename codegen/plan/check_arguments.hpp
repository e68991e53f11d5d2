#pragma once

#include <lazuli/codegen/kernels/device/check.cuh>
#include <lazuli/codegen/plan/bindings.hpp>

#include <tuple>

namespace lazuli::detail {

static_assert(device::failure_codes == failure_codes);

// Those of device::judge, for either back end.
inline auto arguments_of(const Check& call, const Bindings& bindings) {
  const Findings& findings = call.findings;
  const auto at = [&]<class N>(N /*zero*/, const std::optional<Place>& place) {
    return place ? bindings.pointer<const N>(place->address) : nullptr;
  };
  const auto code = [&](std::optional<Cause> cause) {
    return cause ? failure_code(call.method, *cause) : 0;
  };
  return std::tuple{
      device::Finding<Index>{at(Index{}, findings.non_finite), code(Cause::not_finite)},
      device::Finding<int>{at(int{}, findings.info), code(findings.if_info)},
      device::Finding<Index>{at(Index{}, findings.first_zero), code(Cause::singular)},
      code(Cause::refused),
      device::Verdict{at(bool{}, findings.failed_before), bindings.pointer<bool>(call.failed),
                      bindings.failures}};
}

}  // namespace lazuli::detail
