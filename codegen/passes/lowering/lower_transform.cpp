// Fourier transforms, their shifts, and convolutions.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/routines/fft/convolution.hpp>
#include <lazuli/codegen/routines/fft/transform.hpp>

#include <utility>

namespace lazuli::detail {
namespace {

// So many lines, from one position to another.
struct Move {
  Index size;
  Index from;
  Index to;
};

// The first `head` lines go behind the others.
std::array<Move, 2> rotation(Index lines, Index head) {
  return {{{head, 0, lines - head}, {lines - head, head, 0}}};
}

}  // namespace

// Elementwise work is left for the step that reads it.
Source Lowering::source(NodeId id) {
  const TreeNode& node = statement_[id];
  if (!statement_.schedule().is_formula(id) || node.routine == Routine::reduce ||
      statement_.schedule().product_side(id)) {
    return Source(stored(id));
  }
  return {statement_.shape_of(id), computed_type(node.type),
          [this, id](LoopBuilder& loop) { return emit(id, loop); }};
}

// Without its conjugation. The pass divides an inverse by n, unless that is done already.
Value Lowering::emit_transform(NodeId id, LoopBuilder& loop) {
  const TreeNode& node = statement_[id];
  if (statement_.shape_of(node.child[0]).empty()) {
    return loop.builder.number({0}, node.type);
  }
  const Flip turn{.transposed = node.flip.transposed};
  if (!transforms_.contains(id)) {
    std::optional<ArrayRef> room;
    if (auto& spare = loop.spare(); spare && spare->shape() == statement_.shape_of(id)) {
      room = std::exchange(spare, std::nullopt).value().flipped(turn);
    }
    const Source result = plan_transform(node.transform, *statement_.argument<const Signals*>(id),
                                         source(node.child[0]), room, plan_);
    transforms_.emplace(id, turn.transposed ? result.transposed() : result);
  }
  return transforms_.at(id).emit(loop);
}

// abs(S)² = real(S*conj(S)), without the root that would take as long as the transform.
std::optional<Value> Lowering::emit_power_spectrum(NodeId id, LoopBuilder& loop) {
  const TreeNode& node = statement_[id];
  const TreeNode& base = statement_[node.child[0]];
  if (!(node.is(Function::pow) || node.is(Function::multiply)) || !base.is(Function::abs) ||
      statement_[base.child[0]].operation != Operation::transform) {
    return std::nullopt;
  }
  const bool is_square = node.is(Function::pow)
                             ? simple_exponent(statement_[node.child[1]], statement_.formula()) == 2
                             : keys_of(node.child[0]).own() == keys_of(node.child[1]).own();
  if (!is_square) {
    return std::nullopt;
  }
  StageBuilder& builder = loop.builder;
  const Value bin = emit(base.child[0], loop);
  const Value image = builder.apply(Function::conj, node.type, {bin});
  return builder.apply(Function::real, node.type,
                       {builder.apply(Function::multiply, node.type, {bin, image})});
}

void Lowering::compute_shift(NodeId id, const ArrayRef& target) {
  const TreeNode& node = statement_[id];
  const auto [shape, axes] = *statement_.argument<const Signals*>(id);
  const auto moves = [&](Index lines, bool are_shifted) {
    return rotation(lines,
                    are_shifted ? (lines + (is_inverse(node.transform) ? 0 : 1)) / 2 : lines);
  };
  const Source whole = source(node.child[0]);
  for (const Move down : moves(shape.rows, axes != Axes::rows)) {
    for (const Move across : moves(shape.cols, axes != Axes::cols)) {
      const Window from{{down.size, across.size}, down.from, across.from};
      whole.viewed(from.shape, [=](const ArrayRef& ref) { return ref.part(from); })
          .write_padded(target.part({from.shape, down.to, across.to}), 0, plan_);
    }
  }
}

void Lowering::compute_convolution(NodeId id, const ArrayRef& target) {
  const auto column = [&](NodeId child) {
    return source(child).as_column().converted(in_precision(target.type, statement_[child].type));
  };
  const Source a = column(statement_[id].child[0]);
  const Source b = column(statement_[id].child[1]);
  const bool are_whole = std::ranges::all_of(
      statement_[id].children(), [&](NodeId child) { return is_integer(statement_[child].type); });
  plan_convolution(a, b, are_whole ? Terms::whole_numbers : Terms::fractions, target.as_column(),
                   plan_);
}

}  // namespace lazuli::detail
