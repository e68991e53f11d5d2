// A generated kernel as plain data: a skeleton, and everything that it is specialised on.
// Sizes, pointers and numbers are arguments instead, so that one kernel serves many statements.
#pragma once

#include <lazuli/codegen/kernels/program.hpp>
#include <lazuli/core/shape.hpp>

#include <cstdint>
#include <variant>
#include <vector>

namespace lazuli::detail {

// The accessors of device/access.cuh.
enum class Accessor : std::uint8_t {
  contiguous,
  transposed,
  repeated,
  strided,
  packed_upper,
  packed_lower,
};

struct KernelArray {
  ElementType type;
  Accessor accessor;
};

// device/map.cuh
struct MapSkeleton {
  int width;
  int runs;
};

// device/tile.cuh
struct TileSkeleton {
  int side;
};

// Its arguments are rows, cols, the output, the inputs, then the program's numbers in order.
struct ElementwiseKernel {
  std::variant<MapSkeleton, TileSkeleton> skeleton;
  int threads;
  KernelArray output;
  std::vector<KernelArray> inputs;
  Program program;

  [[nodiscard]] Index blocks(Shape shape) const;
};

// device/packed.cuh. Its arguments are the members of PackedProduct, in order.
struct PackedKernel {
  ElementType type;
  Triangle triangle;
  int threads;
  int side;
  int depth;
  int blocks_per_multiprocessor;

  [[nodiscard]] Index bands(Index order) const;
};

}  // namespace lazuli::detail
