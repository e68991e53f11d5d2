#include <lazuli/codegen/steps/calls/transforms.hpp>

namespace lazuli::detail {

Accesses FusedFft::accesses() const {
  Accesses all;
  for (const Phase& phase : phases) {
    all.add(phase.stage);
  }
  return all;
}

Index FusedFft::flops() const {
  Index total = 0;
  for (const auto& [stage, range, input] : phases) {
    total += stage.flops() * (range.end - range.first) * count;
    total += input ? std::llround(flops_of(input->transform, {{n, count}, Axes::cols})) : 0;
  }
  return total;
}

ElementType type_taken(Transform transform, ElementType like) {
  const ElementType complex = complex_type(like);
  return transform == Transform::from_real ? real_type(complex) : complex;
}

ElementType type_given(Transform transform, ElementType like) {
  const ElementType complex = complex_type(like);
  return transform == Transform::to_real ? real_type(complex) : complex;
}

// cuFFT takes no negative stride, and reads real signals as pairs.
bool suits_library(const ArrayRef& ref, ElementType type, Axes axes) {
  const auto [shape, down, across, batch_stride] = ref.strided;
  if (ref.type != type || !ref.is_plain() || ref.conjugated || down <= 0 ||
      (shape.cols > 1 && across <= 0)) {
    return false;
  }
  if (axes == Axes::both) {
    return down == 1 && across >= shape.rows;
  }
  return is_complex(type) || (down == 1 && ref.alignment >= 2 * size_of(type) &&
                              (shape.cols == 1 || across == shape.rows || across % 2 == 0));
}

bool suits_library(const Fft& call) {
  return suits_library(call.from, type_taken(call.transform, call.type()), call.signals.axes) &&
         suits_library(call.to, type_given(call.transform, call.type()), call.signals.axes);
}

}  // namespace lazuli::detail
