#include <lazuli/codegen/plan/temporaries.hpp>

#include <lazuli/codegen/kernels/device/indexing.cuh>

#include <algorithm>
#include <map>

namespace lazuli::detail {
namespace {

struct Lifetime {
  std::size_t first_step;
  std::size_t last_step;
};

std::map<std::size_t, Lifetime> lifetimes_in(const std::vector<StepData>& steps) {
  std::map<std::size_t, Lifetime> lifetimes;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (const auto workspace = steps[k].workspace()) {
      lifetimes.emplace(*workspace, Lifetime{k, k});
    }
    for (const std::vector<Place>* places : {&steps[k].inputs, &steps[k].outputs}) {
      for (const Place& place : *places) {
        if (place.address.home == Home::temporary) {
          lifetimes.try_emplace(place.address.slot.index, Lifetime{k, k}).first->second.last_step =
              k;
        }
      }
    }
  }
  return lifetimes;
}

}  // namespace

void lay_out_temporaries(PlanData& plan) {
  constexpr Index vendor_alignment = 256;
  const std::vector<Index>& sizes = plan.temporary_sizes;
  const auto lifetimes = lifetimes_in(plan.steps);
  // The largest go first, so that small ones fill gaps instead of making them.
  std::vector<std::pair<std::size_t, Lifetime>> by_size(lifetimes.begin(), lifetimes.end());
  std::ranges::sort(by_size, {},
                    [&](const auto& entry) { return std::pair{-sizes[entry.first], entry.first}; });

  plan.temporary_offsets.resize(sizes.size());
  std::multimap<Index, std::size_t> by_offset;
  for (const auto& [temporary, life] : by_size) {
    Index offset = 0;
    for (const auto& [start, other] : by_offset) {
      const Lifetime& other_life = lifetimes.at(other);
      const bool coexist =
          life.first_step <= other_life.last_step && other_life.first_step <= life.last_step;
      if (coexist && start < offset + sizes[temporary]) {
        offset = std::max(
            offset, device::divide_up(start + sizes[other], vendor_alignment) * vendor_alignment);
      }
    }
    by_offset.emplace(offset, temporary);
    plan.temporary_offsets[temporary] = offset;
    plan.temporary_bytes = std::max(plan.temporary_bytes, offset + sizes[temporary]);
  }
}

}  // namespace lazuli::detail
