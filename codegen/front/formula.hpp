// Statements without their C++ types.
#pragma once

#include <lazuli/codegen/front/flat_tree.hpp>
#include <lazuli/core/sparse/matrix.hpp>

#include <span>
#include <variant>

namespace lazuli::detail {

// The run-time content of one slot of a tree.
using Argument = std::variant<const Region*, const SparseOperand*, Number, Triangle, ReduceTo,
                              const BandShape*, const Shape*, const Window*, const Signals*,
                              const Remap*, const Picking*, const Sorting*>;

// A right-hand side.
struct Formula {
  FlatTree tree;
  std::span<const Argument> arguments;
  Extent extent;
};

// It is shown the derivative of a user's function by each operand in turn.
struct SlopeReader {
  virtual void read(const Formula& slope) = 0;

 protected:
  ~SlopeReader() = default;
};

// Nothing but its own job ever reads a transient array, and never before it has written it.
enum class Lifetime : std::uint8_t { lasting, transient };

// Whether later statements may be rewritten with the formula in place of its array.
enum class Forwarding : std::uint8_t { allowed, barred };

struct Assignment {
  const Region* destination;
  Formula formula;
  Lifetime lifetime = Lifetime::lasting;
  Forwarding forwarding = Forwarding::allowed;
};

// What one plan carries out, in order: a single assignment, or those of a `fuse` or a `capture`.
using Job = std::span<const Assignment>;

struct Slot {
  std::size_t assignment = 0;
  std::size_t index = 0;

  auto operator<=>(const Slot&) const = default;
};

template <class T>
T argument_at(Job job, Slot slot) {
  return std::get<T>(job[slot.assignment].formula.arguments[slot.index]);
}

// Calls visit(slot, argument) on each of the job's arguments that is a T.
template <class T, class Visit>
void for_each_argument(Job job, const Visit& visit) {
  for (std::size_t assignment = 0; assignment < job.size(); ++assignment) {
    const std::span<const Argument> arguments = job[assignment].formula.arguments;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      if constexpr (std::same_as<T, Argument>) {
        visit(Slot{assignment, index}, arguments[index]);
      } else if (const T* argument = std::get_if<T>(&arguments[index])) {
        visit(Slot{assignment, index}, *argument);
      }
    }
  }
}

// Calls visit(slot, region) on each array or view that the job reads.
template <class Visit>
void for_each_operand(Job job, const Visit& visit) {
  for_each_argument<const Region*>(job,
                                   [&](Slot slot, const Region* region) { visit(slot, *region); });
}

// Calls visit(assignment, region) on each operand and destination.
template <class Visit>
void for_each_region(Job job, const Visit& visit) {
  for_each_operand(job, [&](Slot slot, const Region& operand) { visit(slot.assignment, operand); });
  for (std::size_t k = 0; k < job.size(); ++k) {
    visit(k, *job[k].destination);
  }
}

// The communicator of the job's split arrays, or null.
const Communicator* group_of(Job job);

// The first slot that starts at the same address, so that repeated operands are read once.
Slot first_slot_like(Job job, const Region& operand);
Slot first_slot_like(Job job, const SparseOperand& sparse);
// The first slot with the same bits, so that a formula with a number in it can be a repeat.
Slot first_slot_like(Job job, Number number);

}  // namespace lazuli::detail
