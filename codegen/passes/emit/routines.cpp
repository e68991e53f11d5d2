// The emitter of each operation that has a routine of its own.
#include <lazuli/codegen/passes/emit/emitter.hpp>
#include <lazuli/codegen/routines/batched/batch.hpp>
#include <lazuli/codegen/routines/fft/transform.hpp>
#include <lazuli/codegen/routines/scatter/scatter.hpp>
#include <lazuli/codegen/routines/solver/thin_qr.hpp>
#include <lazuli/codegen/routines/sort/sort.hpp>
#include <lazuli/codegen/steps/arrays.hpp>
#include <lazuli/codegen/steps/loops.hpp>

namespace lazuli::detail {
namespace {

void emit_stack(Expr x, const ArrayRef& target, Emitter& emitter) {
  const std::vector<ArrayRef> parts = parts_of_stack(x, target);
  for (std::size_t k = 0; k < parts.size(); ++k) {
    if (!parts[k].shape().empty()) {
      emitter.emit_group(x[k], parts[k]);
    }
  }
}

void emit_pack(Expr x, const ArrayRef& target, Emitter& emitter) {
  const auto triangle = x.get<Triangle>();
  emitter.emit_loop(x[0], target.as_packed(triangle).masked({triangle}), {Routine::pack},
                    std::nullopt);
}

void write_part(const Source& whole, const Window& from, const ArrayRef& to, PlanData& plan) {
  if (from.shape.rows > 0 && from.shape.cols > 0) {
    whole.viewed(from.shape, [&](const ArrayRef& array) { return array.part(from); })
        .write_padded(to, 0, plan);
  }
}

// The first half of the lines, or the larger half, goes behind the others.
void emit_shift(Expr x, const ArrayRef& target, Emitter& emitter) {
  struct Move {
    Index size;
    Index from;
    Index to;
  };
  const auto& spectrum = x.get<Spectrum>();
  const auto moves = [&](Index lines, Axes other_axis) {
    const Index head = spectrum.signals.axes == other_axis
                           ? lines
                           : (lines + (is_inverse(spectrum.transform) ? 0 : 1)) / 2;
    return std::array{Move{head, 0, lines - head}, Move{lines - head, head, 0}};
  };
  const Source whole = emitter.emit_source(x[0]);
  for (const Move down : moves(x.shape().rows, Axes::rows)) {
    for (const Move across : moves(x.shape().cols, Axes::cols)) {
      const Shape shape{down.size, across.size};
      write_part(whole, {shape, down.from, across.from}, target.part({shape, down.to, across.to}),
                 emitter.plan);
    }
  }
}

void emit_band_storage(Expr x, const ArrayRef& target, Emitter& emitter) {
  const BandShape& form = x.get<Wrapper>().form;
  const Source whole = emitter.emit_source(x[0]);
  for (Index below = -form.above; below <= form.below; ++below) {
    Window diagonal{.shape = {},
                    .top = std::max<Index>(below, 0),
                    .left = std::max<Index>(-below, 0),
                    .shear = 1};
    diagonal.shape = {std::min(form.shape.rows - diagonal.top, form.shape.cols - diagonal.left), 1};
    write_part(whole, diagonal, target.part({diagonal.shape, diagonal.left, form.above + below}),
               emitter.plan);
  }
}

void emit_sort(Expr x, const ArrayRef& target, Emitter& emitter) {
  plan_sort(emitter.emit_source(x[0]), x.get<Sorting>(), target, emitter.plan);
}

// Indices that pick rows or columns run down a wide matrix, and those that pick members across one.
void scatter_over_members(Expr x, const Source& labels, const ArrayRef& target, Emitter& emitter) {
  const auto& picking = x.get<Picking>();
  PlanData& plan = emitter.plan;
  const bool picks_members = picking.dimension == Dimension::members;
  const Flip orientation{.transposed = picks_members ? target.layout() == row_major
                                                     : picking.dimension == Dimension::cols};
  const auto joined = [&](Shape members) {
    return picks_members ? Shape{members.rows * members.cols, members.count}
                         : Shape{members.rows, members.cols * members.count};
  };
  const Expr members = x[2].flipped(orientation);
  const Joining joining{members.shape(), joined(members.shape()), Uneven::gathered};
  const Source terms(joining.matrix, computed_type(members->type), [&](LoopBuilder& loop) {
    return with_members_joined(joining, loop, plan,
                               [&] { return emit_element(members, loop, emitter); });
  });
  const ArrayRef oriented = target.flipped(orientation);
  const Shape whole = joined(oriented.shape());
  const ArrayRef room =
      as_matrix(oriented, whole) ? oriented : plan.temporary(target.type, oriented.shape());
  copy(emitter.emit_plain_array(x[0], x[0]->type).flipped(orientation), room, plan);
  plan_scatter(picking.combine, labels, picks_members ? terms.transposed() : terms,
               as_matrix(room, whole).value().flipped({.transposed = picks_members}), plan);
  copy(room, oriented, plan);
}

// The target gets the first child, and then the rows that are scattered over that.
void emit_scatter(Expr x, const ArrayRef& target, Emitter& emitter) {
  const auto& picking = x.get<Picking>();
  emitter.emit_index_check(x);
  const Source labels = emitter.emit_source(x[1]);
  if (x.rank() == Rank::batch) {
    return scatter_over_members(x, labels, target, emitter);
  }
  const Source terms = emitter.emit_source(x[2]);
  const bool has_rows = picking.dimension == Dimension::rows;
  emitter.emit_group(x[0], target);
  plan_scatter(picking.combine, labels, has_rows ? terms : terms.transposed(),
               target.flipped({.transposed = !has_rows}), emitter.plan);
}

Terms terms_of(Expr convolution) {
  const auto is_whole = [](Expr child) {
    return is_integer((child.is(Operation::stored) ? child[0] : child)->type);
  };
  return std::ranges::all_of(convolution->children, is_whole) ? Terms::whole_numbers
                                                              : Terms::fractions;
}

void emit_plane_convolution(Expr x, const ArrayRef& target, Emitter& emitter) {
  const ArrayRef signal = emitter.emit_array(x[0]);
  plan_plane_convolution(signal, emitter.emit_array(x[1]), terms_of(x), x.get<Remap>(), target,
                         emitter.plan);
}

void emit_convolution(Expr x, const ArrayRef& target, Emitter& emitter) {
  const Source a(emitter.emit_array(x[0]).as_column());
  const Source b(emitter.emit_array(x[1]).as_column());
  plan_convolution(a, b, terms_of(x), target.as_column(), emitter.plan);
}

void emit_thin_qr(Expr x, const ArrayRef& target, Emitter& emitter) {
  plan_thin_qr(emitter.emit_array(x[0]), target, emitter.plan);
}

void emit_reflected(Expr x, const ArrayRef& target, Emitter& emitter) {
  const ArrayRef a = emitter.emit_array(x[0]);
  plan_reflected(a, x->children.size() > 1 ? std::optional(emitter.emit_array(x[1])) : std::nullopt,
                 target, emitter.plan);
}

// target = inverse*b
void emit_batch_solve(Expr inverse, const std::optional<ArrayRef>& b, const ArrayRef& target,
                      Emitter& emitter) {
  const ArrayRef a = emitter.emit_array(inverse[0]);
  const Flip flip = inverse.flip();
  if (inverse.get<Method>() != Method::cholesky) {
    return plan_batch_solve(device::BatchMethod::lu, a.flipped(flip), b, target, emitter.plan);
  }
  plan_batch_solve(device::BatchMethod::substitute, a.flipped(flip.on_hermitian()), b, target,
                   emitter.plan);
}

void emit_batch_inverse(Expr x, const ArrayRef& target, Emitter& emitter) {
  emit_batch_solve(x, std::nullopt, target, emitter);
}

void emit_batch_factor(Expr x, const ArrayRef& target, Emitter& emitter) {
  plan_batch_solve(device::BatchMethod::cholesky, emitter.emit_array(x[0]), std::nullopt, target,
                   emitter.plan);
}

// The factors of a batch are multiplied as they are written.
void emit_batch_product(Expr x, const ArrayRef& target, Emitter& emitter) {
  for (const std::size_t side : {0, 1}) {
    if (x[side].is(Operation::batch_inverse)) {
      const Flip flip{.transposed = side == 1};  // BA = (A'B')'
      return emit_batch_solve(x[side].flipped(flip), emitter.emit_array(x[1 - side]).flipped(flip),
                              target.flipped(flip), emitter);
    }
  }
  const auto factor = [&](Expr child) {
    const ArrayRef array = emitter.emit_array(child);
    const bool may_share = !emitter.plan.planning.machine.quirks.overruns_shared_factors;
    return may_share ? array : for_each_member(array, target.shape().count, emitter.plan);
  };
  const ArrayRef a = factor(x[0]);
  plan_batch_product(a, factor(x[1]), target, emitter.plan);
}

struct RoutineEmitter {
  Operation operation;
  void (*emit)(Expr x, const ArrayRef& target, Emitter& emitter);
};

constexpr std::array routine_emitters{
    RoutineEmitter{Operation::hstack, emit_stack},
    RoutineEmitter{Operation::vstack, emit_stack},
    RoutineEmitter{Operation::pack, emit_pack},
    RoutineEmitter{Operation::shift, emit_shift},
    RoutineEmitter{Operation::band_storage, emit_band_storage},
    RoutineEmitter{Operation::streamed, emit_streamed},
    RoutineEmitter{Operation::substitution, emit_substitution},
    RoutineEmitter{Operation::sort, emit_sort},
    RoutineEmitter{Operation::scatter, emit_scatter},
    RoutineEmitter{Operation::convolve2, emit_plane_convolution},
    RoutineEmitter{Operation::convolve, emit_convolution},
    RoutineEmitter{Operation::orthogonal_factor, emit_orthogonal_factor},
    RoutineEmitter{Operation::thin_qr, emit_thin_qr},
    RoutineEmitter{Operation::reflected, emit_reflected},
    RoutineEmitter{Operation::batch_product, emit_batch_product},
    RoutineEmitter{Operation::batch_inverse, emit_batch_inverse},
    RoutineEmitter{Operation::batch_factor, emit_batch_factor},
};

static_assert(std::ranges::count(operation_table, Role::routine, &OperationEntry::role) ==
                  std::ssize(routine_emitters),
              "each operation whose role is `routine` needs a row above");

}  // namespace

void emit_routine(Expr x, const ArrayRef& target, Emitter& emitter) {
  std::ranges::find(routine_emitters, x->operation, &RoutineEmitter::operation)
      ->emit(x, target, emitter);
}

}  // namespace lazuli::detail
