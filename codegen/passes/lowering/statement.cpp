#include <lazuli/codegen/passes/lowering/statement.hpp>

#include <lazuli/codegen/front/scheduler.hpp>
#include <lazuli/codegen/passes/import/shapes.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace lazuli::detail {
std::vector<NodeId> Term::coefficients() const {
  std::vector<NodeId> all = numbers;
  all.insert(all.end(), scalars.begin(), scalars.end());
  return all;
}

Statement::Statement(Job job, std::size_t assignment)
    : job_(job),
      assignment_(assignment),
      nodes_(job[assignment].formula.schedule.nodes.begin(),
             job[assignment].formula.schedule.nodes.end()),
      root_(job[assignment].formula.schedule.root),
      shapes_(shapes_of(job[assignment])) {
  if (root().operation == Operation::into) {
    into_ = std::exchange(root_, root().child[0]);
  }
  Scheduler(nodes_).end_routine_at(root_);
}

std::optional<MatrixKind> Statement::written_fill() const {
  return into_ ? std::optional(nodes_[*into_].kind.fill) : std::nullopt;
}

std::vector<NodeId> Statement::nodes_in_use() const {
  std::vector<NodeId> ids{root_};
  for (std::size_t k = 0; k < ids.size(); ++k) {
    const TreeNode& node = nodes_[ids[k]];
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

NodeId Statement::add(const TreeNode& node, Shape shape) {
  nodes_.push_back(node);
  shapes_.push_back(shape);
  return nodes_.size() - 1;
}

NodeId Statement::clone(NodeId id) {
  TreeNode node = nodes_[id];
  for (std::size_t k = 0; k < node.child_count; ++k) {
    node.child[k] = clone(node.child[k]);
  }
  return add(node, shapes_[id]);
}

void Statement::replace(NodeId old, NodeId by) {
  nodes_[by].is_definite = nodes_[old].is_definite || nodes_[by].is_definite;
  nodes_[old] = nodes_[by];
  for (TreeNode& node : nodes_) {
    node.routine.reset();
  }
  Scheduler(nodes_).end_routine_at(root_);
}

Shape Statement::unflipped_shape_of(NodeId id) const {
  return nodes_[id].flip.transposed ? shapes_[id].transposed() : shapes_[id];
}

ArrayRef Statement::place_of(const Region& region, Address address) const {
  ArrayRef ref{address, region.type(), region.strided(), alignment_of(region)};
  for (const Assignment& assignment : job_) {
    // explain() plans for a destination that has no memory yet.
    ref.overlaps.push_back(&region == assignment.destination
                               ? Overlap::same_start
                               : overlap_of(region, *assignment.destination));
  }
  return ref;
}

ArrayRef Statement::destination() const {
  ArrayRef storage =
      place_of(*job_[assignment_].destination, {BufferKind::destination, {assignment_}});
  if (!into_) {
    return storage;
  }
  const Triangular half = form_of(*into_).half;
  const bool is_packed = nodes_[*into_].kind.scheme == StorageScheme::packed;
  return (is_packed ? storage.as_packed(half.triangle) : storage).masked(half);
}

ArrayRef Statement::operand(NodeId id) const {
  const Region& region = *argument<const Region*>(id);
  return place_of(region, {BufferKind::operand, first_slot_like(job_, region)});
}

Slot Statement::first_equal_sparse(NodeId id) const {
  return first_slot_like(job_, *argument<const SparseOperand*>(id));
}

bool Statement::reads_destination(NodeId id) const {
  if (nodes_[id].operation == Operation::operand) {
    return overlap_of(*argument<const Region*>(id), *job_[assignment_].destination) !=
           Overlap::none;
  }
  return std::ranges::any_of(nodes_[id].children(),
                             [&](NodeId child) { return reads_destination(child); });
}

void Statement::collect(NodeId id, int depth, Term& term) const {
  const TreeNode& node = nodes_[id];
  const NodeId left = node.child[0];
  const NodeId right = node.child[1];
  if (node.is(Function::negate)) {
    term.negated = !term.negated;
    collect(left, depth, term);
  } else if (node.is(Function::scale)) {
    collect(right, depth, term);
    (nodes_[left].operation == Operation::number ? term.numbers : term.scalars).push_back(left);
  } else if (node.operation == Operation::product) {
    collect(left, depth + 1, term);
    const std::size_t first_on_right = term.factors.size();
    collect(right, depth + 1, term);
    term.factors[first_on_right].depth = depth;
  } else {
    term.factors.push_back({id, 0});
  }
}

Term Statement::term_of(NodeId id) const {
  Term term;
  collect(id, 0, term);
  if (numbers_merge_safely({schedule(), job_[assignment_].formula.arguments, {}}, id)) {
    auto& numbers = term.merged.emplace(Coefficient{term.negated ? -1.0 : 1.0}).numbers;
    for (const NodeId node : term.numbers) {
      numbers.push_back(number(node).numbers.front());
    }
  }
  return term;
}

// A rewrite's reductions are of everything, and have no argument to say so.
ReduceTo Statement::keep_of(NodeId reduction) const {
  const TreeNode& node = nodes_[reduction];
  const bool is_whole = node.rank == Rank::scalar || nodes_[node.child[0]].rank == Rank::batch;
  return is_whole ? ReduceTo::scalar : argument<ReduceTo>(reduction);
}

Coefficient Statement::number(NodeId id) const {
  const TreeNode& node = nodes_[id];
  return {1, {{{assignment_, node.slot}, is_complex(node.type), node.flip.conjugated}}};
}

Coefficient Statement::first_equal_number(NodeId id) const {
  Coefficient coefficient = number(id);
  coefficient.numbers.front().slot = first_slot_like(job_, argument<Number>(id));
  return coefficient;
}

Term Statement::term_with_members(NodeId id) const {
  Term all = term_of(id);
  for (std::size_t k = 0; k < all.factors.size(); ++k) {
    if (const TreeNode& node = nodes_[all.factors[k].node];
        node.operation == Operation::batch_product) {
      for (const NodeId child : node.children()) {
        const Term inner = term_of(child);
        all.numbers.insert(all.numbers.end(), inner.numbers.begin(), inner.numbers.end());
        all.scalars.insert(all.scalars.end(), inner.scalars.begin(), inner.scalars.end());
        all.factors.insert(all.factors.end(), inner.factors.begin(), inner.factors.end());
      }
    }
  }
  return all;
}

bool Statement::vanishes(const Term& term) const {
  const auto is_zero = [&](NodeId id) { return argument<Number>(id) == 0.0; };
  const auto is_empty = [&](const Factor& factor) { return shape_of(factor.node).empty(); };
  return std::ranges::any_of(term.numbers, is_zero) || std::ranges::any_of(term.factors, is_empty);
}

}  // namespace lazuli::detail
