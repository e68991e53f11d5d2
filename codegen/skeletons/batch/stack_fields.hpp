// The arguments of the structs of stacks.cuh.
#pragma once

#include <lazuli/codegen/skeletons/common/launch_builder.hpp>

namespace lazuli::detail {

inline const char* name_of(device::BatchMethod method) {
  constexpr std::array names{"BatchMethod::lu", "BatchMethod::cholesky", "BatchMethod::substitute"};
  return names.at(static_cast<std::size_t>(method));
}

inline std::string stack_type(const ArrayRef& array) {
  return text("Stack<", type_name(array.type), array.is_counter() ? ">" : "*>");
}

// Of a Stack for each. That of an array which is not there is null.
inline std::vector<Field> stack_fields(std::initializer_list<std::optional<ArrayRef>> arrays) {
  std::vector<Field> fields;
  for (const std::optional<ArrayRef>& array : arrays) {
    std::ranges::copy(array ? fields_of(*array) : std::vector<Field>{nullptr, Index{0}, Index{0}},
                      std::back_inserter(fields));
    fields.emplace_back(array ? member_stride(*array) : 0);
  }
  return fields;
}

inline void add_stack(std::string name, const ArrayRef& array, LaunchBuilder& launch) {
  launch.add(stack_type(array), std::move(name), stack_fields({array}));
}

inline constexpr Index failure_counter_bytes = 2 * sizeof(Index);

inline void add_failures(LaunchBuilder& launch) {
  constexpr ScratchArea::Kind counters = ScratchArea::Kind::counters;
  launch.add("Failures", "failures",
             {ScratchArea{counters}, ScratchArea{counters, sizeof(Index)}, FailureWord{}});
}

}  // namespace lazuli::detail
