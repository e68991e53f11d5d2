#include <lazuli/codegen/plan/statement.hpp>

#include <algorithm>

namespace lazuli::detail {

std::size_t first_slot_like(Arguments arguments, std::size_t slot) {
  const std::byte* first = std::get<const Region*>(arguments[slot])->first();
  const auto found = std::ranges::find_if(arguments, [&](const Argument& argument) {
    const auto* region = std::get_if<const Region*>(&argument);
    return region != nullptr && (*region)->first() == first;
  });
  return static_cast<std::size_t>(found - arguments.begin());
}

Shape Statement::shape_of(NodeId id) const {
  const ScheduleNode& node = schedule()[id];
  const NodeId left = node.child[0];
  const auto before_flip = [&]() -> Shape {
    switch (node.operation) {
      case Operation::operand:
        return argument<const Region*>(id)->shape();
      case Operation::number:
        return {1, 1};
      case Operation::elementwise:
        return shape_of(schedule()[left].rank == Rank::scalar ? node.children().back() : left);
      case Operation::product:
        return {shape_of(left).rows, shape_of(node.child[1]).cols};
      case Operation::spmat: {
        const Index order = packed_order(shape_of(left).size());
        return {order, order};
      }
      case Operation::pack:
        return {packed_size(shape_of(left).rows), 1};
      case Operation::part:
        return argument<const Window*>(id)->shape;
      case Operation::transpose:
        return shape_of(left).transposed();
      case Operation::conjugate:
      case Operation::dft:
      case Operation::idft:
        break;
    }
    return shape_of(left);
  };
  return node.flip.transposed ? before_flip().transposed() : before_flip();
}

Place Statement::destination() const {
  return {
      {Home::destination}, destination_.type(), destination_.strided(), alignment_of(destination_)};
}

Place Statement::operand(NodeId id) const {
  const Region& region = *argument<const Region*>(id);
  return {.address = {Home::operand, first_slot_like(arguments(), schedule()[id].slot)},
          .type = region.type(),
          .strided = region.strided(),
          .alignment = alignment_of(region),
          .overlap = overlap_of(region, destination_)};
}

bool Statement::reads_destination() const {
  return std::ranges::any_of(arguments(), [&](const Argument& argument) {
    const auto* region = std::get_if<const Region*>(&argument);
    return region != nullptr && overlap_of(**region, destination_) != Overlap::none;
  });
}

void Statement::collect(NodeId id, std::vector<NodeId> numbers, Term& term) const {
  const ScheduleNode& node = schedule()[id];
  const auto [left, right] = node.child;
  if (node.is(Function::negate)) {
    term.negated = !term.negated;
    collect(left, std::move(numbers), term);
  } else if (node.is(Function::scale)) {
    auto& peeled = schedule()[left].operation == Operation::number ? numbers : term.scalars;
    peeled.insert(peeled.begin(), left);
    collect(right, std::move(numbers), term);
  } else if (node.operation == Operation::product) {
    collect(left, std::move(numbers), term);
    collect(right, {}, term);
  } else {
    term.factors.push_back({id, std::move(numbers)});
  }
}

Term Statement::term_of(NodeId id) const {
  Term term;
  collect(id, {}, term);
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
  return {1, {{node.slot, is_complex(node.type), node.flip.conjugated}}};
}

bool Statement::vanishes(const Term& term) const {
  const auto is_zero = [&](NodeId id) { return argument<Number>(id) == 0.0; };
  return std::ranges::any_of(term.factors, [&](const Factor& factor) {
    return shape_of(factor.node).empty() || std::ranges::any_of(factor.numbers, is_zero);
  });
}

}  // namespace lazuli::detail
