// The calls for packed, banded, triangular and sparse matrices. Each names the kernel that runs it
// on a GPU, unless the vendor's routine does. X and Y may have any strides, and X may be looked up.
#pragma once

#include <lazuli/codegen/kernels/structured_kernels.hpp>
#include <lazuli/codegen/plan/blas_calls.hpp>

#include <variant>

namespace lazuli::detail {

// A device::Mapped, and how it is read.
struct MappedMatrix {
  Wrapping wrapping;
  Triangle triangle;  // that is stored, unless the fill is general
  Address origin;     // of element (0, 0)
  device::IndexMap map;
  device::Band band;
  device::Reading reading;

  [[nodiscard]] bool is_direct() const { return reading.direct != device::Use::none; }
  [[nodiscard]] bool is_turned() const { return reading.turned != device::Use::none; }
  [[nodiscard]] Place unfolded(ElementType type) const;
  // The same elements, if BLAS can address them and has a flag for this reading.
  [[nodiscard]] std::optional<BlasMatrix> as_blas(ElementType type) const;
};

// How many elements the band has.
Index size_of(const device::Band& band);

// Y = alpha*A*X + beta*Y
struct MappedProduct {
  ElementType type;
  ElementType stored_type;  // the same or, for a PanelKernel, its real type
  MappedMatrix a;
  Place x;
  Place y;
  Coefficient alpha;
  Coefficient beta;
  std::variant<std::monostate, TileKernel, PanelKernel, StripKernel> kernel = {};
};

// X = inv(A)*X, where A is triangular.
struct Substitution {
  ElementType type;
  MappedMatrix a;
  Place x;
  std::optional<SubstitutionKernel> kernel = {};
};

// Y = alpha*flip(A)*X + beta*Y
struct SparseProduct {
  ElementType type;
  ElementType stored_type;  // the same, or its real type
  Slot a;
  Flip flip;
  Sparsity sparsity;  // after the flip
  Place x;
  Place y;
  Coefficient alpha;
  Coefficient beta;
  std::optional<RowKernel> kernel = {};
};

}  // namespace lazuli::detail
