// Where a plan finds a value. Plans hold no pointers, so one serves many statements.
#pragma once

#include <lazuli/codegen/graph/aliases.hpp>
#include <lazuli/codegen/steps/shared/mapped.cuh>

#include <optional>
#include <vector>

namespace lazuli::detail {

enum class BufferKind : std::uint8_t {
  destination,  // of assignment `slot.assignment`
  operand,
  temporary,  // number `slot.index`
  counter,    // no memory: each element is its own offset, as an Index
  replays,    // how often the capture that holds this job has run
};

struct Address {
  BufferKind home;
  Slot slot = {};
  Index offset = 0;         // in bytes, from its first element
  SparseArray sparse = {};  // if the operand is a sparse matrix

  bool operator==(const Address&) const = default;
};

// The widest load of a GPU thread, in bytes. Alignment beyond it changes no plan.
inline constexpr Index widest_access = 16;

Index alignment_of(const Region& region);

// How a structured matrix is read one element at a time. Its array's strides then step through
// positions, as device::element_at takes them, and what is not stored is 0.
struct Lookup {
  StorageScheme scheme;
  Index stored;               // how many elements are
  device::IndexMap map = {};  // these two, unless it is sparse
  device::Band band = {};
  Index first = 0;  // the position of element (0, 0)
  // Only the routines for structured products take another. Loops have it in their formula.
  device::Reading reading = {device::Use::plain, device::Use::none,
                             device::OnDiagonal::like_the_rest};
  SparseRows rows = {};  // if it is sparse, and its array's address is then that of the values

  bool operator==(const Lookup&) const = default;
};

struct ArrayRef {
  Address address{};
  ElementType type{};
  Strided strided{};
  Index alignment = widest_access;
  // A symmetric matrix in packed storage. Its row stride is then the packed vector's increment.
  std::optional<Triangle> packed = std::nullopt;
  bool conjugated = false;
  std::shared_ptr<const Overlaps> overlaps = {};  // of an operand or a destination
  RegionId region = 0;                            // these two are of a destination
  Lifetime lifetime = Lifetime::lasting;
  std::optional<Lookup> lookup = {};
  std::optional<Triangular> write_mask = {};  // of a target: no other elements are written
  bool is_gathered = false;                   // a stage reads it at positions that it computes
  // In a LineKernel, the columns of each member lie so much further on than the strides say.
  Index jump = 0;

  // Element (i, j) is first + i*row_step + j*col_step.
  static ArrayRef counter(Shape shape, Index first, Index row_step, Index col_step);
  // Each element is `first` plus its position along that dimension.
  static ArrayRef positions(Shape shape, Dimension dimension, Index first = 0);

  [[nodiscard]] const Shape& shape() const { return strided.shape; }
  [[nodiscard]] bool is_counter() const { return address.home == BufferKind::counter; }
  // Whether its address and strides say all about where it lies.
  [[nodiscard]] bool is_plain() const { return !is_counter() && !packed && !lookup && !write_mask; }
  // Without the rows or columns that only repeat others.
  [[nodiscard]] Shape distinct_shape() const;
  [[nodiscard]] Index bytes() const;
  // The order in which its elements lie in memory.
  [[nodiscard]] Layout layout() const;
  // Whether one increment walks all of it, column by column.
  [[nodiscard]] bool is_one_line() const;

  [[nodiscard]] ArrayRef flipped(Flip flip) const;
  [[nodiscard]] ArrayRef transposed() const { return flipped({.transposed = true}); }
  [[nodiscard]] ArrayRef as_column() const { return shape().cols == 1 ? *this : transposed(); }
  [[nodiscard]] ArrayRef shifted(Index elements) const;
  [[nodiscard]] ArrayRef part(const Window& window) const;
  [[nodiscard]] ArrayRef diagonal() const { return part(diagonal_window(shape())); }
  // A single row, column or element is repeated to fill the shape.
  [[nodiscard]] ArrayRef repeated_over(Shape whole) const;
  // This vector, with one element for each row or each column of the shape.
  [[nodiscard]] ArrayRef spread(Axis varying, Shape whole) const {
    return as_column().flipped({.transposed = varying == per_col}).repeated_over(whole);
  }
  // This vector, with one element for each member of the shape.
  [[nodiscard]] ArrayRef spread_over_members(Shape whole) const;
  // It must be one line.
  [[nodiscard]] ArrayRef reshaped(Shape other) const;
  // This vector, as the matrix that it packs.
  [[nodiscard]] ArrayRef as_packed(Triangle triangle) const;
  [[nodiscard]] ArrayRef masked(Triangular half) const;

  // These compare it with an array that a step writes.
  [[nodiscard]] Overlap overlap_with(const ArrayRef& target) const;
  // Whether element (i, j) of this is stored in element (i, j) of `target`, for all i and j.
  [[nodiscard]] bool coincides_with(const ArrayRef& target) const;
};

}  // namespace lazuli::detail
