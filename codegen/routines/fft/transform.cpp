#include <lazuli/codegen/routines/fft/transform.hpp>

#include <lazuli/codegen/steps/loops.hpp>

#include <bit>

namespace lazuli::detail {
namespace {

Source divided(const Source& source, Index n, ElementType type) {
  return {source.shape(), type, [=, source = source](LoopBuilder& loop) {
            const Value length = loop.builder.number({static_cast<double>(n)}, real_type(type));
            return loop.builder.apply(Function::divide, type, {source.emit(loop), length});
          }};
}

// cuFFT gives nonsense for imaginary parts that a real signal's spectrum cannot have.
Source with_real_ends(const Source& spectrum, Index n) {
  return {spectrum.shape(), spectrum.type(), [=, spectrum = spectrum](LoopBuilder& loop) {
            Value bin = spectrum.emit(loop);
            const Value real = loop.builder.apply(Function::real, spectrum.type(), {bin});
            for (const Index end : {Index{0}, n % 2 == 0 ? n / 2 : 0}) {
              bin = where_counter(ArrayRef::counter(spectrum.shape(), -end, 1, 0), Function::equal,
                                  real, bin, loop);
            }
            return bin;
          }};
}

ArrayRef room_for(ElementType type, Shape shape, Axes axes, const std::optional<ArrayRef>& room,
                  PlanData& plan) {
  return room && suits_library(*room, type, axes) ? *room : plan.temporary(type, shape);
}

// An inverse divides by n first, or its sums could overflow where its result does not.
Source plan_by_library(Transform transform, Signals signals, Source source,
                       const std::optional<ArrayRef>& room, PlanData& plan) {
  const ElementType taken = type_taken(transform, source.type());
  const Index n = signals.length();
  const ArrayRef to =
      room_for(type_given(transform, taken), signals.given_by(transform), signals.axes, room, plan);
  if (!is_inverse(transform) && source.stored() != nullptr && source.shape() == signals.shape) {
    if (const Fft call{transform, signals, *source.stored(), to}; suits_library(call)) {
      plan.add({Routine::fft}, call);
      return Source(to);
    }
  }
  if (is_inverse(transform)) {
    source = divided(source, n, in_precision(taken, source.type()));
  }
  if (transform == Transform::to_real) {
    source = with_real_ends(source, n);
  }
  const ArrayRef from = to.type == taken ? to : plan.temporary(taken, signals.taken_by(transform));
  source.write_padded(from, 0, plan);
  plan.add({Routine::fft}, Fft{transform, signals, from, to});
  return Source(to);
}

// The second half is the mirror image of the first, which takes half the work.
Source plan_full_spectrum(Signals signals, const Source& real, const std::optional<ArrayRef>& room,
                          PlanData& plan) {
  const ArrayRef whole = room_for(complex_type(real.type()), signals.shape, Axes::cols, room, plan);
  const Shape half = signals.given_by(Transform::from_real);
  const Shape rest{signals.shape.rows - half.rows, half.cols};
  plan_by_library(Transform::from_real, signals, real, whole.part({half}), plan);
  const ArrayRef image = whole.part({.shape = rest, .top = rest.rows, .row_step = -1});
  copy(image.flipped({.conjugated = true}), whole.part({rest, half.rows}), plan);
  return Source(whole);
}

// Of single points.
Source plan_identity(Transform transform, const Source& source) {
  const ElementType type = type_given(transform, source.type());
  if (transform != Transform::to_real) {
    return source.converted(type);
  }
  return {source.shape(), type, [=, source = source](LoopBuilder& loop) {
            return loop.builder.apply(Function::real, type, {source.emit(loop)});
          }};
}

// Whether it is better seen the other way round.
bool goes_by_rows(const Signals& signals, const Source& source) {
  if (signals.axes != Axes::both) {
    return signals.axes == Axes::rows;
  }
  if (signals.shape.rows == 1 || signals.shape.cols == 1) {
    return signals.shape.cols > 1;
  }
  return source.stored() != nullptr && source.stored()->layout() == row_major;
}

Source plan_by_columns(Transform transform, Signals signals, const Source& whole,
                       const std::optional<ArrayRef>& room, PlanData& plan) {
  signals.axes = signals.shape.cols == 1 ? Axes::cols : signals.axes;
  const Source source = whole.cut_to(signals.taken_by(transform));
  const Index n = signals.length();
  if (n == 1) {
    return plan_identity(transform, source);
  }
  if (signals.axes == Axes::cols && is_fused_fft(n, plan.planning)) {
    const ArrayRef result =
        plan.temporary(type_given(transform, source.type()), signals.given_by(transform));
    plan_fused(transform, n, {source, {0, source.shape().rows}}, {result, {0, result.shape().rows}},
               plan);
    return Source(result);
  }
  if (transform == Transform::forward && !is_complex(source.type()) && signals.axes == Axes::cols &&
      n > 2) {
    return plan_full_spectrum(signals, source, room, plan);
  }
  return plan_by_library(transform, signals, source, room, plan);
}

}  // namespace

Source plan_transform(Transform transform, Signals signals, const Source& source,
                      const std::optional<ArrayRef>& room, PlanData& plan) {
  if (!goes_by_rows(signals, source)) {
    return plan_by_columns(transform, signals, source, room, plan);
  }
  return plan_by_columns(transform, signals.transposed(), source.transposed(),
                         room ? std::optional(room->transposed()) : room, plan)
      .transposed();
}

void plan_fused(Transform transform, Index n, const Ranged<Source>& from,
                const Ranged<ArrayRef>& to, PlanData& plan) {
  const ElementType type = complex_type(to.columns.type);
  LoopBuilder before(from.columns.shape(), {Routine::fft});
  const Value signal = before.builder.multiply(
      {is_inverse(transform) ? 1 / static_cast<double>(n) : 1}, type,
      before.builder.convert(from.columns.emit(before), in_precision(type, from.columns.type())));
  StageBuilder after(to.columns.shape());
  Value result = after.reduced(0, type);
  if (transform == Transform::to_real) {
    result = after.apply(Function::real, type, {result});
  }
  after.store(result, to.columns);
  plan.add(fused_fft_label,
           FusedFft{type,
                    n,
                    to.columns.shape().cols,
                    {{before.builder.stage(), from.range, FftInput{signal, transform}},
                     {after.stage(), to.range}}});
}

}  // namespace lazuli::detail
