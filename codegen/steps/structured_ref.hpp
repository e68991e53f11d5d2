// A wrapper and the array that stores it.
#pragma once

#include <lazuli/codegen/steps/steps.hpp>

namespace lazuli::detail {

struct StructuredRef {
  StorageKind kind;
  BandShape form;    // before the flip
  ArrayRef storage;  // of a sparse matrix, only the address and the type of its values
  Flip flip = {};
  SparseRows rows = {};  // before the flip

  [[nodiscard]] Shape shape() const {
    return flip.transposed ? form.shape.transposed() : form.shape;
  }
  [[nodiscard]] StructuredRef flipped(Flip by) const;

  // The same matrix, from a copy of its storage if that has another type.
  [[nodiscard]] StructuredRef converted(ElementType type, Steps& plan) const;
  // The storage of a dense one, and its triangle, after the flip.
  [[nodiscard]] std::pair<ArrayRef, Triangular> triangle() const;

  // Unless it is sparse.
  [[nodiscard]] MappedMatrix mapped() const;
  // The stored elements, flipped, among zeros. A unit diagonal is not stored.
  [[nodiscard]] ArrayRef looked_up() const;
  // The whole matrix, with its mirror image and its diagonal.
  [[nodiscard]] ArrayRef unfolded() const;
  // The stored elements with a row for each diagonal, so that a loop visits few others.
  [[nodiscard]] ArrayRef diagonals() const;
};

// The diagonals of the form that its shape has.
device::Band band_of(const BandShape& form);

}  // namespace lazuli::detail
