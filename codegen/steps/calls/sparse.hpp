// The calls that visit only the entries of a sparse matrix.
#pragma once

#include <lazuli/codegen/front/flops.hpp>
#include <lazuli/codegen/graph/node.hpp>
#include <lazuli/codegen/steps/calls/loop.hpp>

namespace lazuli::detail {

// Y = alpha*A*X + beta*Y. X and Y may have any strides, and X may be looked up.
struct SparseProduct {
  static constexpr OnGpu on_gpu = OnGpu::either;

  enum class Sweep : std::uint8_t {
    vendor,
    columns,  // threads share the entries, for a few columns at a time
    rows,     // a row's threads share the columns of a row-major X
    tiles,    // so do those of a tile, which may have many rows or a part of one
  };

  ElementType type;
  SparseRows rows;
  ArrayRef a;  // its values in the order of those rows, of that type or its real type
  ArrayRef x;
  ArrayRef y;
  Coefficient alpha;
  Coefficient beta;
  Sweep sweep = Sweep::vendor;

  [[nodiscard]] Accesses accesses() const { return {{y}, {a, x}, !beta.is_zero()}; }
  [[nodiscard]] Index flops() const {
    return multiply_adds(type, rows.sparsity.nonzeros * x.shape().cols);
  }
  [[nodiscard]] std::string provider(Target target) const {
    return target == Target::cuda && sweep == Sweep::vendor ? "cusparseSpMV"
                                                            : own_name(target, "Eigen");
  }
};

// Reductions of each row of a matrix, or of all of it, whose terms are alike outside a support.
struct SparseLoop {
  static constexpr OnGpu on_gpu = OnGpu::kernel;

  Support support;
  LoopKernel terms;  // it runs on the support, and has no finish
  // It runs once for each row, at a position outside the support, and its terms stand for all of
  // those. Without it they add nothing.
  std::optional<LoopKernel> background;
  // It runs on the column of results, which its body reads as `reduced`.
  LoopKernel after;

  [[nodiscard]] const SparseRows& rows() const { return support.patterns.front(); }
  // That of the support, as a device::RowSupport has it.
  [[nodiscard]] device::Band band() const;
  // What is read at any position while the results are being written.
  [[nodiscard]] std::vector<ArrayRef> gathered() const;
  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const;
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

// X = inv(A)*B, where A has this diagonal, and on one side of it the entries of a sparse matrix.
struct SparseSubstitution {
  static constexpr OnGpu on_gpu = OnGpu::kernel;

  SparseRows rows;
  Triangle triangle;
  ArrayRef values;  // these two have the type of X, or its real type
  ArrayRef diagonal;
  ArrayRef b;
  ArrayRef x;

  [[nodiscard]] Accesses accesses() const { return {{x}, {values, diagonal, b}}; }
  [[nodiscard]] Index flops() const {
    return multiply_adds(x.type, rows.sparsity.nonzeros * x.shape().cols) / 2 + x.shape().size();
  }
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

}  // namespace lazuli::detail
