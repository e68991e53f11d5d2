#include <lazuli/codegen/front/formula.hpp>

#include <lazuli/core/sparse/split.hpp>

#include <bit>

namespace lazuli::detail {
namespace {

// The argument itself is among the job's, so the search ends at its own slot or before.
template <class T, class Same>
Slot first_slot_where(Job job, const Same& is_same) {
  for (std::size_t assignment = 0; assignment < job.size(); ++assignment) {
    const std::span<const Argument> arguments = job[assignment].formula.arguments;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      if (const T* argument = std::get_if<T>(&arguments[index]);
          argument != nullptr && is_same(*argument)) {
        return {assignment, index};
      }
    }
  }
  return {};
}

}  // namespace

const Communicator* group_of(Job job) {
  const Communicator* group = nullptr;
  for_each_region(job, [&](std::size_t /*assignment*/, const Region& region) {
    group = region.split() != nullptr ? region.split()->runs.group : group;
  });
  for_each_argument<const SparseOperand*>(job, [&](Slot /*slot*/, const SparseOperand* sparse) {
    group = sparse->matrix->split() != nullptr ? sparse->matrix->split()->rows.group : group;
  });
  return group;
}

// Two views of a split array that begin together need not do so on each rank.
Slot first_slot_like(Job job, const Region& operand) {
  return first_slot_where<const Region*>(job, [&](const Region* other) {
    return other->address() == operand.address() &&
           (operand.split() == nullptr || other->strided().walks_like(operand.strided()));
  });
}

Slot first_slot_like(Job job, const SparseOperand& sparse) {
  return first_slot_where<const SparseOperand*>(
      job, [&](const SparseOperand* other) { return other->matrix == sparse.matrix; });
}

Slot first_slot_like(Job job, Number number) {
  const auto bits = [](Number of) { return std::bit_cast<std::array<std::uint64_t, 2>>(of); };
  return first_slot_where<Number>(job, [&](Number other) { return bits(other) == bits(number); });
}

}  // namespace lazuli::detail
