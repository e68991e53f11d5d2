#include <lazuli/codegen/plan/statement.hpp>

#include <lazuli/codegen/plan/shapes.hpp>

#include <algorithm>

namespace lazuli::detail {

Slot first_slot_like(Job job, const Region& operand) {
  std::optional<Slot> first;
  for_each_operand(job, [&](Slot slot, const Region& region) {
    if (!first && region.first() == operand.first()) {
      first = slot;
    }
  });
  return first.value_or(Slot{});
}

Statement::Statement(Job job, std::size_t assignment)
    : job_(job),
      assignment_(assignment),
      formula_(job[assignment].formula),
      shapes_(shapes_of(job[assignment])) {}

Shape Statement::unflipped_shape_of(NodeId id) const {
  return schedule()[id].flip.transposed ? shapes_[id].transposed() : shapes_[id];
}

Place Statement::place_of(const Region& region, Address address) const {
  Place place{address, region.type(), region.strided(), alignment_of(region)};
  for (const Assignment& assignment : job_) {
    // explain() plans for a destination that has no memory yet.
    place.overlaps.push_back(&region == assignment.destination
                                 ? Overlap::same_start
                                 : overlap_of(region, *assignment.destination));
  }
  return place;
}

Place Statement::destination() const {
  return place_of(*job_[assignment_].destination, {Home::destination, {assignment_}});
}

Place Statement::operand(NodeId id) const {
  const Region& region = *argument<const Region*>(id);
  return place_of(region, {Home::operand, first_slot_like(job_, region)});
}

bool Statement::reads_destination() const {
  bool reads = false;
  for_each_operand(job_.subspan(assignment_, 1), [&](Slot /*slot*/, const Region& region) {
    reads = reads || overlap_of(region, *job_[assignment_].destination) != Overlap::none;
  });
  return reads;
}

void Statement::collect(NodeId id, std::vector<NodeId> numbers, int depth, Term& term) const {
  const ScheduleNode& node = schedule()[id];
  const NodeId left = node.child[0];
  const NodeId right = node.child[1];
  if (node.is(Function::negate)) {
    term.negated = !term.negated;
    collect(left, std::move(numbers), depth, term);
  } else if (node.is(Function::scale)) {
    auto& peeled = schedule()[left].operation == Operation::number ? numbers : term.scalars;
    peeled.insert(peeled.begin(), left);
    collect(right, std::move(numbers), depth, term);
  } else if (node.operation == Operation::product) {
    collect(left, std::move(numbers), depth + 1, term);
    const std::size_t first_on_right = term.factors.size();
    collect(right, {}, depth + 1, term);
    term.factors[first_on_right].depth = depth;
  } else {
    term.factors.push_back({id, std::move(numbers), 0});
  }
}

Term Statement::term_of(NodeId id) const {
  Term term;
  collect(id, {}, 0, term);
  if (numbers_merge_safely(formula_, id)) {
    auto& numbers = term.merged.emplace(Coefficient{term.negated ? -1.0 : 1.0}).numbers;
    for (const Factor& factor : term.factors) {
      for (const NodeId node : factor.numbers) {
        numbers.push_back(number(node).numbers.front());
      }
    }
  }
  return term;
}

Coefficient Statement::number(NodeId id) const {
  const ScheduleNode& node = schedule()[id];
  return {1, {{{assignment_, node.slot}, is_complex(node.type), node.flip.conjugated}}};
}

bool Statement::vanishes(const Term& term) const {
  const auto is_zero = [&](NodeId id) { return argument<Number>(id) == 0.0; };
  return std::ranges::any_of(term.factors, [&](const Factor& factor) {
    return shape_of(factor.node).empty() || std::ranges::any_of(factor.numbers, is_zero);
  });
}

}  // namespace lazuli::detail
