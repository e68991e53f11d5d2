#include <lazuli/codegen/skeletons/loop/traffic.hpp>

#include <lazuli/codegen/element/reducer_states.hpp>
#include <lazuli/codegen/skeletons/loop/stencils.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

using device::divide_up;

bool allows_width(const ArrayRef& ref, Index width) {
  const bool columns_stay_aligned = ref.shape().cols == 1 || ref.strided.col_stride % width == 0;
  return ref.alignment % (width * size_of(ref.type)) == 0 && columns_stay_aligned;
}

}  // namespace

Traffic traffic_of(Shape shape, const Stage& stage) {
  Traffic traffic;
  std::vector<ArrayRef> contiguous;
  bool scatters = false;
  for (const std::vector<ArrayRef>* refs : {&stage.inputs, &stage.outputs}) {
    for (const ArrayRef& ref : *refs) {
      const Accessor accessor = accessor_in(stage, ref);
      const bool is_index_of_a_column = accessor == Accessor::repeated && !stage.tables.empty();
      if (accessor == Accessor::counter || is_index_of_a_column ||
          ref.distinct_shape().size() == 1) {
        continue;
      }
      traffic.arrays += ref.distinct_shape() == shape ? 1 : 0;
      traffic.widest_element = std::max(traffic.widest_element, size_of(ref.type));
      traffic.transposes =
          traffic.transposes || accessor == Accessor::transposed || accessor == Accessor::mirrored;
      traffic.is_packed = traffic.is_packed || ref.packed;
      if (accessor == Accessor::contiguous) {
        contiguous.push_back(ref);
      } else if (refs == &stage.outputs) {
        scatters = true;
      }
    }
  }
  for (const ArrayRef& table : stage.tables) {
    if (!table.is_counter()) {
      ++traffic.arrays;
      traffic.widest_element = std::max(traffic.widest_element, size_of(table.type));
    }
  }
  if (traffic.arrays == 0) {  // generated terms take registers too
    traffic.widest_element = std::max<Index>(traffic.widest_element, sizeof(Index));
  }
  traffic.width = scatters || contiguous.empty() ? 1 : widest_access / traffic.widest_element;
  const auto allows = [&](const ArrayRef& ref) { return allows_width(ref, traffic.width); };
  if (shape.rows % traffic.width != 0 || !std::ranges::all_of(contiguous, allows)) {
    traffic.width = 1;
  }
  return traffic;
}

Index state_bytes_of(Reducer reducer, ElementType type) {
  const auto size = with_state<Index>(
      reducer, type, [](auto state, auto /*term*/) { return Index{sizeof state}; });
  return size > widest_access ? divide_up(size, widest_access) * widest_access : size;
}

Index joint_state_bytes(std::span<const Accumulator> accumulators) {
  Index total = 0;
  for (const auto& [reducer, type, operands] : accumulators) {
    const Index size = state_bytes_of(reducer, type);
    total += accumulators.size() > 1 ? divide_up(size, widest_access) * widest_access : size;
  }
  return total;
}

}  // namespace lazuli::detail
