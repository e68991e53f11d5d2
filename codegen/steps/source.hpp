// The input of a step that can take a formula as well as an array.
#pragma once

#include <lazuli/codegen/steps/loop_builder.hpp>

namespace lazuli::detail {

class Source {
 public:
  explicit Source(const ArrayRef& stored)
      : shape_(stored.shape()), type_(stored.type), from_(stored) {}
  // Its elements may be read through any view later.
  Source(Shape shape, ElementType type, const Emit& formula);

  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] ElementType type() const { return type_; }
  // Null for a formula.
  [[nodiscard]] const ArrayRef* stored() const { return std::get_if<ArrayRef>(&from_); }

  [[nodiscard]] Source viewed(Shape shape, const LoopBuilder::View& view) const;
  [[nodiscard]] Source transposed() const {
    return viewed(shape_.transposed(), &ArrayRef::transposed);
  }
  [[nodiscard]] Source as_column() const { return shape_.cols == 1 ? *this : transposed(); }
  // Its top left corner, as far as it fits the shape.
  [[nodiscard]] Source cut_to(Shape shape) const;
  [[nodiscard]] Source converted(ElementType type) const;

  // A stage whose one result is an element, in that type.
  [[nodiscard]] Stage as_stage(ElementType type) const;

  Value emit(LoopBuilder& loop) const;
  // Into the part of `target` from row `top` on, and zeros into the rest.
  void write_padded(const ArrayRef& target, Index top, Steps& plan) const;
  // Where it can be read as this type, once it is written there if need be.
  ArrayRef in_memory(ElementType type, Steps& plan) const;

 private:
  Shape shape_;
  ElementType type_;
  std::variant<ArrayRef, Stage> from_;
};

}  // namespace lazuli::detail
