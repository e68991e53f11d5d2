#include <lazuli/codegen/plan/transform.hpp>

#include <lazuli/codegen/plan/masks.hpp>
#include <lazuli/codegen/plan/passes.hpp>

#include <bit>

namespace lazuli::detail {
namespace {

ElementType type_taken(Transform transform, ElementType like) {
  const ElementType complex = complex_type(like);
  return transform == Transform::from_real ? real_type(complex) : complex;
}

ElementType type_given(Transform transform, ElementType like) {
  const ElementType complex = complex_type(like);
  return transform == Transform::to_real ? real_type(complex) : complex;
}

// cuFFT takes no negative stride, and reads real signals as pairs.
bool suits_library(const Place& place, ElementType type, Axes axes) {
  const auto [shape, down, across, batch_stride] = place.strided;
  if (place.type != type || !place.is_plain() || place.conjugated || down <= 0 ||
      (shape.cols > 1 && across <= 0)) {
    return false;
  }
  if (axes == Axes::both) {
    return down == 1 && across >= shape.rows;
  }
  return is_complex(type) || (down == 1 && place.alignment >= 2 * size_of(type) &&
                              (shape.cols == 1 || across == shape.rows || across % 2 == 0));
}

Source divided(const Source& source, Index n, ElementType type) {
  return {source.shape(), type, [=](OpenPass& pass) {
            const Value length = pass.builder.number({static_cast<double>(n)}, real_type(type));
            return pass.builder.apply(Function::divide, type, {source.emit(pass), length});
          }};
}

// cuFFT gives nonsense for imaginary parts that a real signal's spectrum cannot have.
Source with_real_ends(const Source& spectrum, Index n) {
  return {spectrum.shape(), spectrum.type(), [=](OpenPass& pass) {
            Value bin = spectrum.emit(pass);
            const Value real = pass.builder.apply(Function::real, spectrum.type(), {bin});
            for (const Index end : {Index{0}, n % 2 == 0 ? n / 2 : 0}) {
              bin = where_counter(Place::counter(spectrum.shape(), -end, 1, 0), Function::equal,
                                  real, bin, pass);
            }
            return bin;
          }};
}

Place room_for(ElementType type, Shape shape, Axes axes, const std::optional<Place>& room,
               PlanData& plan) {
  return room && suits_library(*room, type, axes) ? *room : plan.temporary(type, shape);
}

// The division by n goes into the pass that prepares the input, if there has to be one.
Source plan_by_library(Transform transform, Signals signals, Source source,
                       const std::optional<Place>& room, PlanData& plan) {
  const ElementType taken = type_taken(transform, source.type());
  const Index n = signals.length();
  const Place to =
      room_for(type_given(transform, taken), signals.given_by(transform), signals.axes, room, plan);
  if (transform != Transform::to_real && source.stored() != nullptr &&
      source.shape() == signals.shape) {
    if (auto step = step_if_legal({transform, signals, *source.stored(), to})) {
      plan.steps.push_back(std::move(*step));
      return is_inverse(transform) ? divided(Source(to), n, taken) : Source(to);
    }
  }
  if (is_inverse(transform)) {
    source = divided(source, n, in_precision(taken, source.type()));
  }
  if (transform == Transform::to_real) {
    source = with_real_ends(source, n);
  }
  const Place from = to.type == taken ? to : plan.temporary(taken, signals.taken_by(transform));
  source.write_padded(from, 0, plan);
  plan.steps.push_back(step_if_legal({transform, signals, from, to}).value());
  return Source(to);
}

// The second half is the mirror image of the first, which takes half the work.
Source plan_full_spectrum(Signals signals, const Source& real, const std::optional<Place>& room,
                          PlanData& plan) {
  const Place whole = room_for(complex_type(real.type()), signals.shape, Axes::cols, room, plan);
  const Shape half = signals.given_by(Transform::from_real);
  const Shape rest{signals.shape.rows - half.rows, half.cols};
  plan_by_library(Transform::from_real, signals, real, whole.part({half}), plan);
  const Place image = whole.part({.shape = rest, .top = rest.rows, .row_step = -1});
  copy(image.flipped({.conjugated = true}), whole.part({rest, half.rows}), plan);
  return Source(whole);
}

// Of single points.
Source plan_identity(Transform transform, const Source& source) {
  const ElementType type = type_given(transform, source.type());
  if (transform != Transform::to_real) {
    return source.converted(type);
  }
  return {source.shape(), type, [=](OpenPass& pass) {
            return pass.builder.apply(Function::real, type, {source.emit(pass)});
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
  return source.stored() != nullptr && source.stored()->grain() == row_major;
}

Source plan_by_columns(Transform transform, Signals signals, const Source& whole,
                       const std::optional<Place>& room, PlanData& plan) {
  signals.axes = signals.shape.cols == 1 ? Axes::cols : signals.axes;
  const Source source = whole.cut_to(signals.taken_by(transform));
  const Index n = signals.length();
  if (n == 1) {
    return plan_identity(transform, source);
  }
  if (signals.axes == Axes::cols && is_fused(n, plan.planning)) {
    const Place result =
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

bool is_fused(Index n, const Planning& planning) {
  return planning.target == Target::cuda && planning.kernels == Kernels::fastest &&
         shortest_fused <= n && n <= longest_fused &&
         std::has_single_bit(static_cast<std::uint64_t>(n));
}

Source plan_transform(Transform transform, Signals signals, const Source& source,
                      const std::optional<Place>& room, PlanData& plan) {
  if (!goes_by_rows(signals, source)) {
    return plan_by_columns(transform, signals, source, room, plan);
  }
  return plan_by_columns(transform, signals.transposed(), source.transposed(),
                         room ? std::optional(room->transposed()) : room, plan)
      .transposed();
}

void plan_fused(Transform transform, Index n, const Reached<Source>& from, const Reached<Place>& to,
                PlanData& plan) {
  const ElementType type = complex_type(to.columns.type);
  OpenPass before(from.columns.shape(), {Routine::fft});
  const Value signal =
      before.builder.convert(from.columns.emit(before), in_precision(type, from.columns.type()));
  StageBuilder after(to.columns.shape());
  Value result = after.reduced(0, type);
  if (transform == Transform::to_real) {
    result = after.apply(Function::real, type, {result});
  }
  after.store(
      after.multiply({is_inverse(transform) ? 1 / static_cast<double>(n) : 1}, type, result),
      to.columns);
  plan.steps.push_back(step_of(FusedFft{
      type,
      n,
      to.columns.shape().cols,
      {{before.builder.stage(), from.reach, Feed{signal, transform}}, {after.stage(), to.reach}}}));
}

StepData step_of(FusedFft call) {
  std::vector<Place> inputs;
  for (const FusedFft::Leg& leg : call.legs) {
    inputs.insert(inputs.end(), leg.stage.inputs.begin(), leg.stage.inputs.end());
  }
  std::vector<Place> outputs = call.legs.back().stage.outputs;
  return {{Routine::fft, "the signals stay on chip for the work around their transforms"},
          std::move(call),
          std::move(outputs),
          std::move(inputs)};
}

std::optional<StepData> step_if_legal(const Fft& call) {
  const Axes axes = call.signals.axes;
  if (!suits_library(call.from, type_taken(call.transform, call.type()), axes) ||
      !suits_library(call.to, type_given(call.transform, call.type()), axes)) {
    return std::nullopt;
  }
  return StepData{{Routine::fft}, call, {call.to}, {call.from}};
}

}  // namespace lazuli::detail
