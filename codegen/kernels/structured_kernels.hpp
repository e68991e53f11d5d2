// The kernels for structured matrices, as plain data. A product's arguments are the matrix, then
// the members of Neighbours.
#pragma once

#include <lazuli/codegen/kernels/device/mapped.cuh>
#include <lazuli/core/element.hpp>
#include <lazuli/core/form.hpp>

#include <optional>

namespace lazuli::detail {

// What every kernel for a device::Mapped is specialised on.
struct MappedKind {
  ElementType type;
  device::Reading reading;
  Triangle triangle;   // unless the band has two sides
  bool is_contiguous;  // down each column
  int bend;            // over the row stride
};

// What a kernel is specialised on if X is structured too.
struct LookupKind {
  ElementType type;  // the product's, or its real type
  Scheme scheme;
  device::Reading reading;
};

// device/tiles.cuh. Its last arguments are the members of Meeting.
struct TileKernel {
  MappedKind kind;
  int threads;
  int side;
  int depth;
  int columns;
  int blocks_per_multiprocessor;
};

// The sizes of device/panels.cuh.
struct PanelShape {
  int height;
  int breadth;
  int depth;
  int rows;
  int cols;
  int parts;

  [[nodiscard]] int threads() const { return height / rows * (breadth / cols) * parts; }
};

struct PanelKernel {
  MappedKind kind;
  ElementType stored_type;
  std::optional<LookupKind> x;
  Layout x_grain;
  bool x_is_contiguous;  // along that
  PanelShape shape;
};

// device/split.cuh. Its last arguments are the scales.
struct SplitKernel {
  static constexpr int threads = 256;
  static constexpr int side = 128;

  device::Reading reading;
  Layout x_grain;
};

// device/strips.cuh
struct StripKernel {
  MappedKind kind;
  std::optional<LookupKind> x;
  device::Grain grain;
  Index below;
  Index above;
  int threads;
  int height;
  int width;

  // The size of Strip::Staged.
  [[nodiscard]] Index shared_bytes() const {
    const device::Reading reading = kind.reading;
    const bool serves_twice =
        reading.direct != device::Use::none && reading.turned != device::Use::none;
    const Index breadth = height + (serves_twice && width > below + above ? below + above : 0);
    return ((grain == device::Grain::one_column ? 1 : breadth) * (width | 1) + breadth + width -
            1) *
           size_of(kind.type);
  }
};

// device/substitution.cuh. Its arguments are the matrix, X, its columns and their Progress.
struct SubstitutionKernel {
  static constexpr int threads = 128;

  MappedKind kind;
  int blocks_per_column;
};

// device/sparse.cuh. Its matrix is the number of rows and a device::Csr.
struct RowKernel {
  static constexpr int threads = 256;

  ElementType type;
  ElementType stored_type;
  std::optional<LookupKind> x;
  device::Use use;
  int lanes;
  int columns;
};

}  // namespace lazuli::detail
