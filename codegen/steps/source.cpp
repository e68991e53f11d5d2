#include <lazuli/codegen/steps/source.hpp>

#include <algorithm>

namespace lazuli::detail {

Source::Source(Shape shape, ElementType type, const Emit& formula) : shape_(shape), type_(type) {
  LoopBuilder loop(shape);
  const Value element = loop.through(std::identity{}, [&] { return formula(loop); });
  from_.emplace<Stage>(loop.builder.stage()).results = {element};
}

Stage Source::as_stage(ElementType type) const {
  const Source formula(shape_, type,
                       [&](LoopBuilder& loop) { return loop.builder.convert(emit(loop), type); });
  return std::get<Stage>(formula.from_);
}

Source Source::viewed(Shape shape, const LoopBuilder::View& view) const {
  if (const ArrayRef* ref = stored()) {
    return Source(view(*ref));
  }
  return {shape, type_,
          [&](LoopBuilder& loop) { return loop.through(view, [&] { return emit(loop); }); }};
}

Source Source::cut_to(Shape shape) const {
  const Window corner{{std::min(shape.rows, shape_.rows), std::min(shape.cols, shape_.cols)}};
  return viewed(corner.shape, [corner](const ArrayRef& ref) { return ref.part(corner); });
}

Source Source::converted(ElementType type) const {
  if (type == type_) {
    return *this;
  }
  return {shape_, type, [&](LoopBuilder& loop) { return loop.builder.convert(emit(loop), type); }};
}

Value Source::emit(LoopBuilder& loop) const {
  return stored() != nullptr ? loop.load(*stored()) : loop.load(std::get<Stage>(from_));
}

void Source::write_padded(const ArrayRef& target, Index top, Steps& plan) const {
  const auto write = [&](const Window& window, const Emit& value) {
    if (!window.shape.empty()) {
      LoopBuilder loop(window.shape);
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

ArrayRef Source::in_memory(ElementType type, Steps& plan) const {
  if (stored() != nullptr && type_ == type) {
    return *stored();
  }
  ArrayRef room = plan.temporary(type, shape_);
  write_padded(room, 0, plan);
  return room;
}

}  // namespace lazuli::detail
