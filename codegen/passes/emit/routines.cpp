// The emitter of each operation that has a routine of its own.
#include <lazuli/codegen/passes/emit/emitter.hpp>
#include <lazuli/codegen/routines/batched/batch.hpp>
#include <lazuli/codegen/routines/fft/transform.hpp>
#include <lazuli/codegen/steps/arrays.hpp>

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

void emit_cumsum(Expr x, const ArrayRef& target, Emitter& emitter) {
  const ElementType type = computed_type(x->type);
  const Flip flip{.transposed = x.get<ReduceTo>() == ReduceTo::per_row};
  ArrayRef terms = emitter.emit_array(x[0]);
  const ArrayRef sums =
      target.type == type ? target : emitter.plan.temporary(type, x.shape(), target.layout());
  if (terms.type != type || terms.conjugated) {
    Source(std::exchange(terms, sums)).write_padded(sums, 0, emitter.plan);
  }
  emitter.plan.add({Routine::scan}, Scan{terms.flipped(flip), sums.flipped(flip)});
  if (target.type != type) {
    Source(sums).write_padded(target, 0, emitter.plan);
  }
}

void emit_convolution(Expr x, const ArrayRef& target, Emitter& emitter) {
  const auto is_whole = [](Expr child) {
    return is_integer((child.is(Operation::stored) ? child[0] : child)->type);
  };
  const Source a(emitter.emit_array(x[0]).as_column());
  const Source b(emitter.emit_array(x[1]).as_column());
  plan_convolution(a, b, is_whole(x[0]) && is_whole(x[1]) ? Terms::whole_numbers : Terms::fractions,
                   target.as_column(), emitter.plan);
}

// target = inverse*b
void emit_batch_solve(Expr inverse, const std::optional<ArrayRef>& b, const ArrayRef& target,
                      Emitter& emitter) {
  const ArrayRef a = emitter.emit_array(inverse[0]);
  const Flip flip = inverse.flip();
  if (inverse.get<Method>() != Method::cholesky) {
    return plan_batch_solve(device::BatchMethod::lu, a.flipped(flip), b, target, emitter.plan);
  }
  // A Hermitian matrix's transpose is its conjugate.
  plan_batch_solve(device::BatchMethod::substitute,
                   a.flipped({.conjugated = flip.conjugated != flip.transposed}), b, target,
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
    RoutineEmitter{Operation::cumsum, emit_cumsum},
    RoutineEmitter{Operation::convolve, emit_convolution},
    RoutineEmitter{Operation::orthogonal_factor, emit_orthogonal_factor},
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
