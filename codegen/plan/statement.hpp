// A schedule with its run-time facts: shapes, places, and the coefficients of each term.
#pragma once

#include <lazuli/codegen/plan/coefficient.hpp>
#include <lazuli/codegen/plan/place.hpp>

#include <vector>

namespace lazuli::detail {

struct Factor {
  NodeId node;
  std::vector<NodeId> numbers;  // written directly around it, innermost first
};

// sign * numbers * scalars * factors
struct Term {
  std::vector<Factor> factors;
  std::vector<NodeId> scalars;  // in device memory, so their values are unknown; innermost first
  bool negated = false;
  // The sign and the numbers as one, unless that could overflow or underflow.
  std::optional<Coefficient> merged;
};

// The first slot that starts at the same address, so that repeated operands are read once.
std::size_t first_slot_like(Arguments arguments, std::size_t slot);

class Statement {
 public:
  Statement(const Region& destination, const Formula& formula)
      : destination_(destination), formula_(formula) {}

  [[nodiscard]] const Schedule& schedule() const { return formula_.schedule; }
  [[nodiscard]] Arguments arguments() const { return formula_.arguments; }
  [[nodiscard]] const ScheduleNode& operator[](NodeId id) const { return schedule()[id]; }

  template <class T>
  [[nodiscard]] T argument(NodeId id) const {
    return std::get<T>(arguments()[schedule()[id].slot]);
  }

  [[nodiscard]] Shape shape_of(NodeId id) const;
  [[nodiscard]] Place destination() const;
  // Before the node's flip.
  [[nodiscard]] Place operand(NodeId id) const;
  [[nodiscard]] bool reads_destination() const;

  [[nodiscard]] Term term_of(NodeId id) const;
  [[nodiscard]] Coefficient number(NodeId id) const;
  // Whether it has a coefficient of 0, or is a sum over nothing.
  [[nodiscard]] bool vanishes(const Term& term) const;

 private:
  void collect(NodeId id, std::vector<NodeId> numbers, Term& term) const;

  const Region& destination_;
  const Formula& formula_;
};

}  // namespace lazuli::detail
