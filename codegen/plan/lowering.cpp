#include <lazuli/codegen/plan/lowering.hpp>

#include <lazuli/codegen/plan/geam.hpp>
#include <lazuli/codegen/plan/providers.hpp>
#include <lazuli/codegen/plan/transform.hpp>

#include <utility>

namespace lazuli::detail {

void Lowering::compute(NodeId id, const Place& target) {
  const ScheduleNode& node = statement_[id];
  // Only a term that is added to a product comes without a routine.
  switch (node.routine.value_or(Routine::geam)) {
    case Routine::geam:
      return compute_sum(id, target);
    case Routine::gemm:
    case Routine::gemv:
    case Routine::ger:
    case Routine::spmv:
    case Routine::chain:
      return compute_product(id, target);
    case Routine::fused:
    case Routine::reduce:
      return compute_in_one_pass(id, target, {Routine::fused}, spare_room(target));
    case Routine::copy:
    case Routine::unpack:
    case Routine::pack:
    case Routine::fft:
      break;
  }
  // These write the result once, after reading all that they need, so the target is always free.
  std::optional<Place> spare = target;
  copy(stored(id, spare), target, plan_);
}

Place Lowering::stored(NodeId id) {
  std::optional<Place> none;
  return stored(id, none);
}

// Where the value of a node can be read, after planning whatever it takes to put it there.
Place Lowering::stored(NodeId id, std::optional<Place>& spare) {
  if (const std::optional<Place>& place = known_[id]) {
    return *place;
  }
  const ScheduleNode& node = statement_[id];
  const auto before_flip = [&] {
    switch (node.operation) {
      case Operation::operand:
        return statement_.operand(id);
      case Operation::spmat:
        return stored(node.child[0]).as_packed(statement_.argument<Triangle>(id));
      case Operation::part: {
        const Place whole = stored(node.child[0]);
        return (whole.packed ? copy_to_temporary(whole, whole.type, plan_) : whole)
            .part(*statement_.argument<const Window*>(id));
      }
      default: {
        const Place room = room_for(node.type, statement_.shape_of(id), spare)
                               .flipped({.transposed = node.flip.transposed});
        compute_unflipped(id, room);
        return room;
      }
    }
  };
  return known_[id].emplace(before_flip().flipped(node.flip));
}

void Lowering::compute_unflipped(NodeId id, const Place& target) {
  const ScheduleNode& node = statement_[id];
  switch (node.operation) {
    case Operation::dft:
      return plan_transform(Direction::forward, stored(node.child[0]), target, plan_);
    case Operation::idft:
      return plan_transform(Direction::inverse, stored(node.child[0]), target, plan_);
    case Operation::pack:
      return compute_in_one_pass(node.child[0], target.as_packed(statement_.argument<Triangle>(id)),
                                 {Routine::pack}, std::nullopt);
    default:
      return compute(id, target);
  }
}

Place Lowering::room_for(ElementType type, Shape shape, std::optional<Place>& spare) {
  if (spare && spare->type == type && spare->shape() == shape) {
    const Place room = *spare;
    spare.reset();
    return room;
  }
  return plan_.temporary(type, shape);
}

// A target can hold an intermediate result unless an operand still has to be read from it.
std::optional<Place> Lowering::spare_room(const Place& target) const {
  const bool is_free = target.address.home == Home::temporary || !statement_.reads_destination();
  return is_free ? std::optional(target) : std::nullopt;
}

// alpha*A + beta*B, or one such term.
void Lowering::compute_sum(NodeId id, const Place& target) {
  const ScheduleNode& node = statement_[id];
  std::optional<Place> spare = spare_room(target);
  const auto instead = [&](std::string_view reason) {
    compute_in_one_pass(id, target, {Routine::geam, reason}, spare);
  };
  const Shape by_grain = target.grain() == row_major ? target.shape().transposed() : target.shape();
  if (const auto reason =
          reason_for_own_kernel(Routine::geam, target.type, by_grain, plan_.kernels)) {
    return instead(*reason);
  }

  std::vector<Term> terms;
  for (const NodeId side : node.is_sum() ? node.children() : std::span(&id, 1)) {
    terms.push_back(statement_.term_of(side));
  }
  if (auto& last = terms.back().merged; last && node.is(Function::subtract)) {
    last->constant *= -1;
  }
  std::erase_if(terms, [&](const Term& term) { return statement_.vanishes(term); });
  if (terms.empty()) {
    return instead("every term is dropped");
  }

  std::vector<ScaledPlace> scaled;
  for (const Term& term : terms) {
    if (!term.scalars.empty()) {
      return instead("cuBLAS keeps NaN under a Scalar coefficient of 0");
    }
    if (!term.merged) {
      return instead("the coefficients' product is not a normal number");
    }
    scaled.push_back({*term.merged, stored(term.factors.front().node, spare)});
  }
  if (!plan_geam(std::move(scaled), target, plan_)) {
    instead("BLAS cannot read these operands as they lie");
  }
}

}  // namespace lazuli::detail
