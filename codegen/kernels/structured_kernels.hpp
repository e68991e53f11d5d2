// The kernels for structured matrices, as plain data. A product's arguments are the matrix, then
// the members of Neighbours.
#pragma once

#include <lazuli/codegen/kernels/device/mapped.cuh>
#include <lazuli/core/element.hpp>

namespace lazuli::detail {

// What every kernel for a device::Mapped is specialised on.
struct MappedKind {
  ElementType type;
  device::Reading reading;
  Triangle triangle;   // unless the band has two sides
  bool is_contiguous;  // down each column
  int bend;            // over the row stride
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

// device/strips.cuh
struct StripKernel {
  MappedKind kind;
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
    return (breadth * (width | 1) + breadth + width - 1) * size_of(kind.type);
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
  device::Use use;
  int lanes;
  int columns;
};

}  // namespace lazuli::detail
