#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/routines/blas/geam.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/thresholds.hpp>
#include <lazuli/core/text.hpp>

#include <utility>

namespace lazuli::detail {
namespace {

// Only another library's matrix can be like this, and only a pass can write it.
bool is_scattered(const ArrayRef& target) {
  const auto [rows, cols, count] = target.shape();
  return rows > 1 && cols > 1 && count == 1 && !target.packed && !as_blas_output(target) &&
         !as_blas_output(target.transposed());
}

}  // namespace

void Lowering::compute(NodeId id, const ArrayRef& target) {
  if (target.write_mask) {
    return compute_triangle(id, target);
  }
  if (is_scattered(target)) {
    return compute_in_one_pass(id, target, {Routine::fused}, std::nullopt);
  }
  if (try_epilogue(id, target)) {
    return;
  }
  // A formula comes without a routine where the schedule hoped not to store it.
  const TreeNode& node = statement_[id];
  const bool unpacks = node.is_wrapper() && node.kind.scheme != StorageScheme::dense;
  switch (node.routine.value_or(unpacks ? Routine::unpack : Routine::fused)) {
    case Routine::geam:
      return compute_sum(id, target);
    case Routine::gemm:
    case Routine::gemv:
    case Routine::ger:
    case Routine::trmm:
    case Routine::symm:
    case Routine::trmv:
    case Routine::symv:
    case Routine::hemv:
    case Routine::tpmv:
    case Routine::spmv:
    case Routine::hpmv:
    case Routine::gbmv:
    case Routine::tbmv:
    case Routine::sbmv:
    case Routine::hbmv:
    case Routine::csrmv:
    case Routine::syrk:
    case Routine::syr2k:
    case Routine::chain:
      return compute_product(id, target);
    case Routine::fused:
    case Routine::reduce:
    case Routine::solve:
    case Routine::det:
    case Routine::chol:
    case Routine::lu:
    case Routine::qr:
    case Routine::eigh:
    case Routine::svd:
    case Routine::check:
      return compute_in_one_pass(id, target, {Routine::fused}, spare_room(target));
    case Routine::unpack:
      return compute_in_one_pass(id, target, {Routine::unpack}, std::nullopt);
    case Routine::copy:
    case Routine::pack:
    case Routine::fft:
    case Routine::shift:
    case Routine::conv:
    case Routine::batch:
    case Routine::stack:
      break;
  }
  // These keep nothing in the target but their result, so it is always free.
  std::optional<ArrayRef> spare = target;
  copy(stored(id, node.type, spare), target, plan_);
}

ArrayRef Lowering::stored(NodeId id) {
  std::optional<ArrayRef> none;
  return stored(id, statement_[id].type, none);
}

// Where the value of a node can be read, after planning whatever it takes to put it there.
// If it has to be computed, it is kept as `type`.
ArrayRef Lowering::stored(NodeId id, ElementType type, std::optional<ArrayRef>& spare) {
  if (const auto known = stored_.find(id); known != stored_.end()) {
    return known->second;
  }
  const Keys keys = keys_of(id);
  std::optional<ArrayRef> ref =
      is_kept(keys) ? found_again(keys, type) : newly_stored(id, type, spare);
  if (!ref) {
    std::optional<ArrayRef> none;  // for what is put there is written over
    ref = newly_stored(id, type, none);
    if (ref->address.home == BufferKind::temporary) {
      shared_.add(keys, type, *ref);
    }
  }
  return stored_.emplace(id, *ref).first->second;
}

std::optional<ArrayRef> Lowering::found_again(const Keys& keys, ElementType type) {
  std::optional<ArrayRef> ref = shared_.find(keys, type);
  if (ref) {
    plan_.note(Rewrite::Kind::sharing,
               text("a repeated ", ref->shape(), " value is computed once"));
  }
  return ref;
}

ArrayRef Lowering::newly_stored(NodeId id, ElementType type, std::optional<ArrayRef>& spare) {
  const TreeNode& node = statement_[id];
  const Shape shape = statement_.shape_of(id);
  switch (node.operation) {
    case Operation::operand:
      return statement_.operand(id).flipped(node.flip);
    case Operation::transform: {
      ArrayRef room = room_for(type, shape, spare);
      compute_in_one_pass(id, room, {Routine::fused}, room);
      return room;
    }
    case Operation::hstack:
    case Operation::vstack:
    case Operation::pack:
    case Operation::orthogonal_factor:
    case Operation::shift:
    case Operation::convolve:
    case Operation::batch_product:
    case Operation::batch_inverse:
    case Operation::batch_factor: {
      const ArrayRef room =
          room_for(type, shape, spare).flipped({.transposed = node.flip.transposed});
      compute_unflipped(id, room);
      return room.flipped(node.flip);
    }
    default:
      break;
  }
  if (statement_.schedule().factor_kind_of(id) == FactorKind::inverse) {
    return formed(multiplicand(id), std::exchange(spare, std::nullopt));
  }
  if (is_view(node.operation) && !statement_.schedule().is_formula(node.child[0])) {
    return viewed(id, stored(node.child[0]));
  }
  // A long sum would overflow 16 bits on its way to, say, a mean.
  const bool stays_wide = node.routine == Routine::reduce;
  ArrayRef room = room_for(stays_wide ? computed_type(type) : type, shape, spare);
  compute(id, room);
  return room;
}

// Where a view finds its elements, given where its child's are.
ArrayRef Lowering::viewed(NodeId view, ArrayRef child) {
  const TreeNode& node = statement_[view];
  const Shape shape = statement_.unflipped_shape_of(view);
  if (node.operation == Operation::reshape && !child.is_one_line()) {
    child = copy_to_temporary(child, child.type, plan_);
  }
  switch (node.operation) {
    case Operation::part:
      return child.part(*statement_.argument<const Window*>(view)).flipped(node.flip);
    case Operation::reshape:
      return child.reshaped(shape).flipped(node.flip);
    default:
      return child.spread(node.operation == Operation::each_row ? per_col : per_row, shape)
          .flipped(node.flip);
  }
}

void Lowering::compute_unflipped(NodeId id, const ArrayRef& target) {
  const TreeNode& node = statement_[id];
  switch (node.operation) {
    case Operation::shift:
      return compute_shift(id, target);
    case Operation::convolve:
      return compute_convolution(id, target);
    case Operation::batch_product:
    case Operation::batch_inverse:
    case Operation::batch_factor:
      return compute_batch(id, target);
    case Operation::pack: {
      const auto triangle = statement_.argument<Triangle>(id);
      return compute_triangle(node.child[0], target.as_packed(triangle).masked({triangle}));
    }
    case Operation::orthogonal_factor:
      return compute_orthogonal_factor(id, target);
    default:
      return compute_stack(id, target);
  }
}

void Lowering::compute_stack(NodeId id, const ArrayRef& target) {
  Window window;
  for (const NodeId piece : statement_[id].children()) {
    window.shape = statement_.shape_of(piece);
    if (!window.shape.empty()) {
      compute(piece, target.part(window));
    }
    if (statement_[id].operation == Operation::hstack) {
      window.left += window.shape.cols;
    } else {
      window.top += window.shape.rows;
    }
  }
}

ArrayRef Lowering::room_for(ElementType type, Shape shape, std::optional<ArrayRef>& spare) {
  if (spare && spare->type == type && spare->shape() == shape) {
    ArrayRef room = std::move(*spare);
    spare.reset();
    return room;
  }
  return plan_.temporary(type, shape);
}

// A target can hold an intermediate result unless an operand still has to be read from it.
std::optional<ArrayRef> Lowering::spare_room(const ArrayRef& target) const {
  const bool is_free = target.address.home == BufferKind::temporary ||
                       !statement_.reads_destination(statement_.schedule().root);
  return is_free ? std::optional(target) : std::nullopt;
}

// alpha*A + beta*B, or one such term.
void Lowering::compute_sum(NodeId id, const ArrayRef& target) {
  const TreeNode& node = statement_[id];
  std::optional<ArrayRef> spare = spare_room(target);
  const auto instead = [&](std::string_view reason) {
    compute_in_one_pass(id, target, {Routine::geam, reason}, spare);
  };
  if (node.rank == Rank::batch || target.shape().count > 1) {
    return instead("cuBLAS has no batched geam");
  }
  if (statement_.is_fused_with_others()) {
    return instead("so that it can share a pass with its neighbours");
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

  const auto is_transform = [&](const Term& term) {
    return statement_[term.factors.front().node].operation == Operation::transform;
  };
  if (std::ranges::any_of(terms, is_transform)) {
    return instead("so that it can share a kernel with a transform, or with its scaling");
  }

  std::vector<ScaledArray> scaled;
  for (const Term& term : terms) {
    if (!term.scalars.empty()) {
      return instead("cuBLAS keeps NaN under a Scalar coefficient of 0");
    }
    if (!term.merged) {
      return instead("the coefficients' product is not a normal number");
    }
    const NodeId core = term.factors.front().node;
    scaled.push_back({*term.merged, stored(core, computed_type(statement_[core].type), spare)});
  }
  if (const auto reason =
          reason_for_own_kernel(Routine::geam, geam_work(scaled, target), plan_.planning)) {
    return instead(*reason);
  }
  if (!plan_geam(std::move(scaled), target, plan_)) {
    instead("BLAS cannot read these operands as they are");
  }
}

}  // namespace lazuli::detail
