#include <lazuli/codegen/plan/steps.hpp>

#include <lazuli/codegen/kernels/device/indexing.cuh>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {

Place PlanData::temporary(ElementType type, Shape shape, Layout layout) {
  constexpr Index vendor_alignment = 256;
  constexpr Index limit = Index{1} << 60;  // keeps the sums below from overflowing
  const Index bytes = bytes_for(shape, type);
  if (bytes > limit - temporary_bytes) {
    throw OutOfMemory(text("[allocate] no device has room for a ", shape, " temporary"));
  }
  const Index offset = device::divide_up(temporary_bytes, vendor_alignment) * vendor_alignment;
  temporary_offsets.push_back(offset);
  temporary_bytes = offset + bytes;
  return {{Home::temporary, {.index = temporary_offsets.size() - 1}}, type, tight(shape, layout)};
}

}  // namespace lazuli::detail
