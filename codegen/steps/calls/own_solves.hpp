// The factorisations and solves that our own kernels do on a GPU.
#pragma once

#include <lazuli/codegen/graph/node.hpp>
#include <lazuli/codegen/steps/calls/solver.hpp>
#include <lazuli/codegen/steps/shared/stairs.cuh>
#include <lazuli/codegen/steps/shared/tall_tiles.cuh>

namespace lazuli::detail {

namespace stairs = device::stairs;

struct OwnKernel {
  static constexpr OnGpu on_gpu = OnGpu::kernel;
  static constexpr bool is_gpu_only = true;

  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

// A call with one of these does the work of a Check too, before it writes its result.
struct OwnCheck {
  Method method;
  Cause unless_definite;
  Checks checks;
};

// X = inv(A)*B, by LU or Cholesky's method, in one block's shared memory.
struct SolveOnChip : OwnKernel {
  OwnCheck check;
  Index depth;  // as TestPivots has it
  ArrayRef a;
  std::optional<ArrayRef> b;  // else the identity
  ArrayRef x;

  [[nodiscard]] Accesses accesses() const { return {{x}, those_present({a, b})}; }
  [[nodiscard]] Index flops() const {
    return std::llround(flops_of(check.method, a.type, a.shape())) +
           multiply_adds(a.type, a.shape().size() * x.shape().cols);
  }
};

// What Factorise and TestPivots leave, in the same way. The factors may be where A is.
struct FactoriseOnChip : OwnKernel {
  Method method;
  Index depth;
  ArrayRef a;
  ArrayRef factors;
  ArrayRef non_finite;
  ArrayRef info;
  ArrayRef dependent;
  std::optional<ArrayRef> swaps = {};
  std::optional<ArrayRef> row_scales = {};

  [[nodiscard]] Accesses accesses() const {
    return {those_present({factors, non_finite, info, dependent, swaps, row_scales}), {a}};
  }
  [[nodiscard]] Index flops() const { return std::llround(flops_of(method, a.type, a.shape())); }
};

// B = inv(A)*B for a small triangle.
struct SubstituteOnChip : OwnKernel {
  static constexpr Index largest_order = 128;

  ArrayRef a;
  Triangular form;
  ArrayRef b;

  [[nodiscard]] Accesses accesses() const { return {{b}, {a, b}}; }
  [[nodiscard]] Index flops() const {
    return multiply_adds(a.type, a.shape().size() * b.shape().cols) / 2;
  }
};

// From LU's exchanges, the row of B that each row of op(P)*B is.
struct ComposeSwaps : OwnKernel {
  Op op;
  ArrayRef swaps;
  ArrayRef order;

  [[nodiscard]] Accesses accesses() const { return {{order}, {swaps}}; }
  [[nodiscard]] static Index flops() { return 0; }
};

// Householder's QR of a tall matrix, by a tree of shares of its rows.
struct TallQr : OwnKernel {
  // What one launch reduces. Its triangles and taus lie so many elements into the room.
  struct Level {
    Index rows;
    Index share;
    Index blocks;
    Index tiles;  // of the block that has the most
    Index triangles;
    Index taus;
  };

  ArrayRef a;
  std::optional<ArrayRef> b;  // columns that are reflected too
  std::optional<ArrayRef> q;  // which may be where A is; never beside B
  // R, beside the top of the reflected B. Below R is one row that stands for the reflectors.
  ArrayRef r;
  ArrayRef non_finite;
  // A bool. If it is true, R and Q are there already, and only the count is written.
  std::optional<ArrayRef> is_done = {};
  std::vector<Level> levels = {};
  ArrayRef room = {};

  [[nodiscard]] Index columns() const { return r.shape().cols; }
  // The lanes that share two columns. A multiprocessor has the registers for 512 threads.
  [[nodiscard]] Index team_width() const {
    return power_of_two_up_to(std::min<Index>(256 / device::divide_up(columns(), 2), 32));
  }
  [[nodiscard]] Index threads() const {
    return device::divide_up(device::divide_up(columns(), 2) * team_width(), 32) * 32;
  }
  [[nodiscard]] Index resident_blocks() const { return 512 / threads(); }
  [[nodiscard]] Index tile_rows() const {
    return team_width() * device::tall::rows_of_a_thread(size_of(a.type));
  }

  [[nodiscard]] Accesses accesses() const {
    return {those_present({r, q, non_finite, room}),
            is_done ? those_present({a, b, is_done, r, q}) : those_present({a, b})};
  }
  [[nodiscard]] Index flops() const {
    const Index each = 2 * columns() - (q ? 0 : a.shape().cols);
    return is_done ? 0 : multiply_adds(a.type, a.shape().size() * each);
  }
};

// X = inv(A)*B for a square band, as stairs.cuh describes. It keeps no factors.
struct SolveByPartitions : OwnKernel {
  OwnCheck check;
  // Band storage, or each of its rows as a vector. Only the band's own elements are read.
  std::vector<ArrayRef> storage;
  device::Band stored;
  Flip flip;
  Diag diag;
  std::optional<ArrayRef> b = {};  // else the identity
  std::optional<ArrayRef> x = {};
  std::optional<ArrayRef> pivots = {};  // whose product is the determinant
  stairs::Sizes sizes = {};
  Index blocks = 1;
  ArrayRef room = {};

  // Where the arrays lie in the room, in elements.
  struct Offsets {
    Index stairs_each;
    Index runs;
    Index rooms;
    Index of_rows;  // the three that have an element for each
    Index end;
  };

  [[nodiscard]] ElementType type() const { return storage.front().type; }
  [[nodiscard]] Index columns() const { return x ? x->shape().cols : 0; }
  [[nodiscard]] Index groups() const {
    return std::max<Index>(device::divide_up(columns(), sizes.sides), 1);
  }
  [[nodiscard]] bool is_narrow() const { return sizes.width() <= stairs::widest_for_a_thread; }
  [[nodiscard]] Index flights() const {
    return device::divide_up(stored.rows, sizes.flight_rows());
  }
  [[nodiscard]] Index threads() const;
  [[nodiscard]] Offsets offsets() const;

  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const {
    const Index width = sizes.width();
    return multiply_adds(type(), stored.rows * width * (6 * width * groups() + 5 * columns()));
  }
};

}  // namespace lazuli::detail
