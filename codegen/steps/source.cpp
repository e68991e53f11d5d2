#include <lazuli/codegen/steps/source.hpp>

#include <algorithm>

namespace lazuli::detail {

Source Source::viewed(Shape shape, const LoopBuilder::View& view) const {
  if (const ArrayRef* ref = stored()) {
    return Source(view(*ref));
  }
  return {shape, type_, [view, whole = *this](LoopBuilder& loop) {
            return loop.through(view, [&] { return whole.emit(loop); });
          }};
}

Source Source::cut_to(Shape shape) const {
  const Window corner{{std::min(shape.rows, shape_.rows), std::min(shape.cols, shape_.cols)}};
  return viewed(corner.shape, [corner](const ArrayRef& ref) { return ref.part(corner); });
}

Source Source::converted(ElementType type) const {
  if (type == type_) {
    return *this;
  }
  return {shape_, type, [type, old = *this](LoopBuilder& loop) {
            return loop.builder.convert(old.emit(loop), type);
          }};
}

Value Source::emit(LoopBuilder& loop) const {
  return stored() != nullptr ? loop.load(*stored()) : std::get<Emit>(from_)(loop);
}

void Source::write_padded(const ArrayRef& target, Index top, Steps& plan) const {
  const auto write = [&](const Window& window, const Emit& value) {
    if (!window.shape.empty()) {
      LoopBuilder loop(window.shape, {Routine::fused});
      loop.close(value(loop), target.part(window), plan);
    }
  };
  const auto zero = [&](LoopBuilder& loop) { return loop.builder.number({0}, target.type); };
  const Shape whole = target.shape();
  const Index bottom = top + shape_.rows;
  write({shape_, top}, [&](LoopBuilder& loop) { return emit(loop); });
  write({{top, shape_.cols}}, zero);
  write({{whole.rows - bottom, shape_.cols}, bottom}, zero);
  write({{whole.rows, whole.cols - shape_.cols}, 0, shape_.cols}, zero);
}

ArrayRef Source::placed(ElementType type, Steps& plan) const {
  if (stored() != nullptr && type_ == type) {
    return *stored();
  }
  ArrayRef room = plan.temporary(type, shape_);
  write_padded(room, 0, plan);
  return room;
}

}  // namespace lazuli::detail
