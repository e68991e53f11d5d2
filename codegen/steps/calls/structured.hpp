// The calls for packed, banded and triangular matrices. X and Y may have any strides, and X
// may be looked up.
#pragma once

#include <lazuli/codegen/steps/calls/blas.hpp>

#include <variant>

namespace lazuli::detail {

// A device::Mapped, and how it is read.
struct MappedMatrix {
  StorageKind kind;
  Triangle triangle;  // that is stored, unless the fill is general
  Address origin;     // of element (0, 0)
  device::IndexMap map;
  device::Band band;
  device::Reading reading;
  ArrayRef array;  // what all this stands for

  [[nodiscard]] bool reads_direct() const { return reading.direct != device::Use::none; }
  [[nodiscard]] bool reads_transposed() const { return reading.transposed != device::Use::none; }
  [[nodiscard]] ArrayRef unfolded(ElementType type) const;
  // The same elements, if BLAS can address them and has a flag for this reading.
  [[nodiscard]] std::optional<BlasMatrix> as_blas(ElementType type) const;
};

// How many elements the band has.
Index size_of(const device::Band& band);

// How a product goes through its matrix.
enum class Sweep : std::uint8_t {
  vendor,
  tiles,   // of a triangle, for a few columns of X
  panels,  // which are made dense, for many columns
  strips,  // of a band
};

enum class Provider : std::uint8_t { vendor, own };

// Y = alpha*A*X + beta*Y
struct MappedProduct {
  static constexpr OnGpu on_gpu = OnGpu::either;

  ElementType type;
  ElementType stored_type;  // the same or, in panels, its real type
  MappedMatrix a;
  ArrayRef x;
  ArrayRef y;
  Coefficient alpha;
  Coefficient beta;
  Sweep sweep = Sweep::vendor;

  [[nodiscard]] Accesses accesses() const { return {{y}, {a.array, x}, !beta.is_zero()}; }
  [[nodiscard]] Index flops() const;
  [[nodiscard]] std::string provider(Target target) const;
};

// X = inv(A)*X, where A is triangular.
struct Substitution {
  static constexpr OnGpu on_gpu = OnGpu::either;

  ElementType type;
  MappedMatrix a;
  ArrayRef x;
  Provider by = Provider::vendor;

  [[nodiscard]] Accesses accesses() const { return {{x}, {a.array}, true}; }
  [[nodiscard]] Index flops() const {
    return multiply_adds(type, size_of(a.band) * x.shape().cols);
  }
  [[nodiscard]] std::string provider(Target target) const;
};

}  // namespace lazuli::detail
