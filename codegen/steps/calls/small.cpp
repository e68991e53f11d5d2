#include <lazuli/codegen/steps/calls/small.hpp>

#include <algorithm>

namespace lazuli::detail {

bool SmallKernel::Buffer::holds(const ArrayRef& array) const {
  return std::ranges::any_of(arrays, [&](const ArrayRef& known) {
    return array.overlap_with(known) == Overlap::same_start ||
           known.overlap_with(array) == Overlap::same_start;
  });
}

std::size_t SmallKernel::buffer_of(const ArrayRef& array) const {
  const auto found =
      std::ranges::find_if(buffers, [&](const Buffer& buffer) { return buffer.holds(array); });
  return static_cast<std::size_t>(found - buffers.begin());
}

bool SmallKernel::can_fail() const {
  return std::ranges::any_of(works,
                             [](const Work& work) { return std::holds_alternative<Check>(work); });
}

Accesses SmallKernel::accesses() const {
  Accesses all{written_in_place, inputs};
  all.outputs.insert(all.outputs.end(), stored_at_the_end.begin(), stored_at_the_end.end());
  return all;
}

}  // namespace lazuli::detail
