// Sizes, and how they are laid out in memory.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string_view>

namespace lazuli {

using Index = std::int64_t;

enum class Rank : std::uint8_t { scalar, column, row, matrix, batch };

enum class Layout : std::uint8_t { col_major, row_major };
inline constexpr Layout col_major = Layout::col_major;
inline constexpr Layout row_major = Layout::row_major;

enum class Triangle : std::uint8_t { upper, lower };
inline constexpr Triangle upper = Triangle::upper;
inline constexpr Triangle lower = Triangle::lower;

// Whether a triangular matrix's diagonal is read, or taken to be ones.
enum class Diag : std::uint8_t { stored, unit };
inline constexpr Diag unit_diag = Diag::unit;

// One result for each row, or for each column.
enum class Axis : std::uint8_t { per_row, per_col };
inline constexpr Axis per_row = Axis::per_row;
inline constexpr Axis per_col = Axis::per_col;

// One result for each element of a batch's members.
struct AcrossMembers {};
inline constexpr AcrossMembers across_members;

namespace detail {

// A size that a neighbour has yet to give, such as the number of rows of each_row(v).
inline constexpr Index any_size = INT64_MIN;

constexpr bool is_vector(Rank rank) { return rank == Rank::column || rank == Rank::row; }

constexpr Rank transposed(Rank rank) {
  if (!is_vector(rank)) {
    return rank;
  }
  return rank == Rank::column ? Rank::row : Rank::column;
}

constexpr Triangle opposite(Triangle triangle) { return triangle == upper ? lower : upper; }

// The part of a matrix that a wrapper reads.
struct Triangular {
  Triangle triangle = lower;
  Diag diag = Diag::stored;

  bool operator==(const Triangular&) const = default;
};

struct Shape {
  Index rows = 0;
  Index cols = 0;
  Index count = 1;  // of matrices in a batch

  [[nodiscard]] constexpr Index size() const { return rows * cols * count; }
  [[nodiscard]] constexpr bool empty() const { return rows == 0 || cols == 0 || count == 0; }
  [[nodiscard]] constexpr Shape transposed() const { return {cols, rows, count}; }
  [[nodiscard]] constexpr bool is_known() const { return rows != any_size && cols != any_size; }
  // With the other's sizes where it has none.
  [[nodiscard]] constexpr Shape completed_by(const Shape& other) const {
    return {rows == any_size ? other.rows : rows, cols == any_size ? other.cols : cols, count};
  }
  bool operator==(const Shape&) const = default;
};

// Throws a ShapeError, which names the operation, unless both sizes are known.
Shape known(std::string_view operation, Shape shape);
// The same, unless they are equal too.
void check_square(std::string_view operation, Shape shape);

std::ostream& operator<<(std::ostream& out, const Shape& shape);

constexpr Index inner_size(Shape left, Shape right) {
  return left.cols == any_size ? right.rows : left.cols;
}

// A factor with no size at all, which is eye(), is square.
constexpr Shape product_shape(Shape left, Shape right) {
  const Shape open{any_size, any_size};
  const Index inner = inner_size(left, right);
  return {left == open ? inner : left.rows, right == open ? inner : right.cols};
}

constexpr Shape vector_shape(Rank rank, Index size) {
  return rank == Rank::row ? Shape{1, size} : Shape{size, 1};
}

// A vector, or each of a batch of them, with one element for each row or each column.
constexpr Shape spread_shape(Axis varying, Shape vector) {
  const Shape columns{vector.rows * vector.cols, any_size, vector.count};
  return varying == per_row ? columns : columns.transposed();
}

// Element (i, j) of matrix k lies k*batch_stride + i*row_stride + j*col_stride from the first.
struct Strided {
  Shape shape;
  Index row_stride = 1;
  Index col_stride = 1;
  Index batch_stride = 0;

  [[nodiscard]] constexpr Index offset(Index i, Index j) const {
    return i * row_stride + j * col_stride;
  }
  [[nodiscard]] constexpr Strided transposed() const {
    return {shape.transposed(), col_stride, row_stride, batch_stride};
  }
  // The step between neighbours, for a single row or column.
  [[nodiscard]] constexpr Index increment() const {
    return shape.rows == 1 && shape.cols != 1 ? col_stride : row_stride;
  }
  // Zero unless a stride is negative.
  [[nodiscard]] constexpr Index lowest_offset() const {
    return shape.empty()
               ? 0
               : offset(row_stride < 0 ? shape.rows - 1 : 0, col_stride < 0 ? shape.cols - 1 : 0);
  }
  // Whether both visit the same offsets in the same order. A stride along a size of 1 is moot.
  [[nodiscard]] bool walks_like(const Strided& other) const;
};

// Without padding.
Strided tight(Shape shape, Layout layout);
bool is_tight(const Strided& strided, Layout layout);

// n(n+1)/2, and its inverse, which throws if `size` is not of that form.
Index packed_size(Index order);
Index packed_order(std::string_view operation, Index size);

}  // namespace detail
}  // namespace lazuli
