#include <lazuli/codegen/plan/statement.hpp>

#include <lazuli/codegen/plan/scheduler.hpp>
#include <lazuli/codegen/plan/shapes.hpp>

#include <algorithm>
#include <bit>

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

Slot first_slot_like(Job job, Number number) {
  const auto bits = [](Number of) { return std::bit_cast<std::array<std::uint64_t, 2>>(of); };
  std::optional<Slot> first;
  for_each_argument<Number>(job, [&](Slot slot, Number other) {
    if (!first && bits(other) == bits(number)) {
      first = slot;
    }
  });
  return first.value_or(Slot{});
}

std::vector<NodeId> Term::coefficients() const {
  std::vector<NodeId> all;
  for (const Factor& factor : factors) {
    all.insert(all.end(), factor.numbers.begin(), factor.numbers.end());
  }
  all.insert(all.end(), scalars.begin(), scalars.end());
  return all;
}

Statement::Statement(Job job, std::size_t assignment)
    : job_(job),
      assignment_(assignment),
      nodes_(job[assignment].formula.schedule.nodes.begin(),
             job[assignment].formula.schedule.nodes.end()),
      root_(job[assignment].formula.schedule.root),
      shapes_(shapes_of(job[assignment])) {}

std::vector<NodeId> Statement::nodes_in_use() const {
  std::vector<NodeId> ids{root_};
  for (std::size_t k = 0; k < ids.size(); ++k) {
    const ScheduleNode& node = nodes_[ids[k]];
    if (node.operation == Operation::product) {
      const Term term = term_of(ids[k]);
      std::ranges::transform(term.factors, std::back_inserter(ids), &Factor::node);
      std::ranges::copy(term.scalars, std::back_inserter(ids));
    } else {
      std::ranges::copy(node.children(), std::back_inserter(ids));
    }
  }
  return ids;
}

NodeId Statement::add(const ScheduleNode& node, Shape shape) {
  nodes_.push_back(node);
  shapes_.push_back(shape);
  return nodes_.size() - 1;
}

NodeId Statement::clone(NodeId id) {
  ScheduleNode node = nodes_[id];
  for (std::size_t k = 0; k < node.child_count; ++k) {
    node.child[k] = clone(node.child[k]);
  }
  return add(node, shapes_[id]);
}

void Statement::replace(NodeId old, NodeId by) {
  nodes_[by].is_definite = nodes_[old].is_definite || nodes_[by].is_definite;
  nodes_[old] = nodes_[by];
  for (ScheduleNode& node : nodes_) {
    node.routine.reset();
  }
  Scheduler(nodes_).end_routine_at(root_);
}

Shape Statement::unflipped_shape_of(NodeId id) const {
  return nodes_[id].flip.transposed ? shapes_[id].transposed() : shapes_[id];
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

bool Statement::reads_destination(NodeId id) const {
  if (nodes_[id].operation == Operation::operand) {
    return overlap_of(*argument<const Region*>(id), *job_[assignment_].destination) !=
           Overlap::none;
  }
  return std::ranges::any_of(nodes_[id].children(),
                             [&](NodeId child) { return reads_destination(child); });
}

std::optional<Triangle> Statement::triangle_of(NodeId id) const {
  if (nodes_[id].operation == Operation::trimat) {
    const Triangle written = argument<Triangular>(id).triangle;
    return nodes_[id].flip.transposed ? opposite(written) : written;
  }
  std::optional<Triangle> common;
  const Schedule tree = schedule();
  for (const NodeId operand : tree.structural_operands(id)) {
    if (!is_diagonal(tree.structure_of(operand))) {
      const std::optional<Triangle> own = triangle_of(operand);
      if (!own || (common && common != own)) {
        return std::nullopt;
      }
      common = own;
    }
  }
  return common;
}

void Statement::collect(NodeId id, std::vector<NodeId> numbers, int depth, Term& term) const {
  const ScheduleNode& node = nodes_[id];
  const NodeId left = node.child[0];
  const NodeId right = node.child[1];
  if (node.is(Function::negate)) {
    term.negated = !term.negated;
    collect(left, std::move(numbers), depth, term);
  } else if (node.is(Function::scale)) {
    auto& peeled = nodes_[left].operation == Operation::number ? numbers : term.scalars;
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
  if (numbers_merge_safely({schedule(), job_[assignment_].formula.arguments, {}}, id)) {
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
  const ScheduleNode& node = nodes_[id];
  return {1, {{{assignment_, node.slot}, is_complex(node.type), node.flip.conjugated}}};
}

Coefficient Statement::first_equal_number(NodeId id) const {
  Coefficient coefficient = number(id);
  coefficient.numbers.front().slot = first_slot_like(job_, argument<Number>(id));
  return coefficient;
}

bool Statement::vanishes(const Term& term) const {
  const auto is_zero = [&](NodeId id) { return argument<Number>(id) == 0.0; };
  return std::ranges::any_of(term.factors, [&](const Factor& factor) {
    return shape_of(factor.node).empty() || std::ranges::any_of(factor.numbers, is_zero);
  });
}

}  // namespace lazuli::detail
