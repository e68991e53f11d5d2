// A wrapper with its storage in place.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

struct Structured {
  Wrapping wrapping;
  Form form;      // before the flip
  Place storage;  // of a sparse matrix, only its slot and type
  Flip flip = {};
  Sparsity sparsity = {};

  [[nodiscard]] Shape shape() const {
    return flip.transposed ? form.shape.transposed() : form.shape;
  }
  [[nodiscard]] Structured flipped(Flip by) const;

  // The same matrix, from a copy of its storage if that has another type.
  [[nodiscard]] Structured converted(ElementType type, PlanData& plan) const;
  // Unless it is sparse.
  [[nodiscard]] MappedMatrix mapped() const;
  // The stored elements, flipped, among zeros. A unit diagonal is not stored.
  [[nodiscard]] Place looked_up() const;
  // The whole matrix, with its mirror image and its diagonal.
  [[nodiscard]] Place unfolded() const;
  // The stored elements with a row for each diagonal, so that a pass visits few others.
  [[nodiscard]] Place diagonals() const;
};

// The diagonals of the form that its shape has.
device::Band band_of(const Form& form);

}  // namespace lazuli::detail
