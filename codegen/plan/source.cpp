#include <lazuli/codegen/plan/source.hpp>

#include <algorithm>

namespace lazuli::detail {

Source Source::viewed(Shape shape, const OpenPass::View& view) const {
  if (const Place* place = stored()) {
    return Source(view(*place));
  }
  return {shape, type_, [view, whole = *this](OpenPass& pass) {
            return pass.through(view, [&] { return whole.emit(pass); });
          }};
}

Source Source::cut_to(Shape shape) const {
  const Window corner{{std::min(shape.rows, shape_.rows), std::min(shape.cols, shape_.cols)}};
  return viewed(corner.shape, [corner](const Place& place) { return place.part(corner); });
}

Source Source::converted(ElementType type) const {
  if (type == type_) {
    return *this;
  }
  return {shape_, type, [type, old = *this](OpenPass& pass) {
            return pass.builder.convert(old.emit(pass), type);
          }};
}

Value Source::emit(OpenPass& pass) const {
  return stored() != nullptr ? pass.load(*stored()) : std::get<Emit>(from_)(pass);
}

void Source::write_padded(const Place& target, Index top, PlanData& plan) const {
  const auto write = [&](const Window& window, const Emit& value) {
    if (!window.shape.empty()) {
      OpenPass pass(window.shape, {Routine::fused});
      pass.close(value(pass), target.part(window), plan);
    }
  };
  const auto zero = [&](OpenPass& pass) { return pass.builder.number({0}, target.type); };
  const Shape whole = target.shape();
  const Index bottom = top + shape_.rows;
  write({shape_, top}, [&](OpenPass& pass) { return emit(pass); });
  write({{top, shape_.cols}}, zero);
  write({{whole.rows - bottom, shape_.cols}, bottom}, zero);
  write({{whole.rows, whole.cols - shape_.cols}, 0, shape_.cols}, zero);
}

Place Source::placed(ElementType type, PlanData& plan) const {
  if (stored() != nullptr && type_ == type) {
    return *stored();
  }
  Place room = plan.temporary(type, shape_);
  write_padded(room, 0, plan);
  return room;
}

}  // namespace lazuli::detail
