// A sparse matrix with its element type erased. It never changes, so copies share it.
#pragma once

#include <lazuli/core/form.hpp>
#include <lazuli/core/region.hpp>

#include <span>

namespace lazuli::detail {

// On the host. Indices count from 0.
struct Triplets {
  Shape shape;
  ElementType type;
  std::span<const Index> rows;
  std::span<const Index> cols;
  std::span<const std::byte> values;
};

// What a plan needs to know of a sparse matrix.
struct Sparsity {
  Shape shape;
  Index nonzeros = 0;
  Index longest_row = 0;
  Index longest_col = 0;

  [[nodiscard]] Sparsity transposed() const {
    return {shape.transposed(), nonzeros, longest_col, longest_row};
  }

  bool operator==(const Sparsity&) const = default;
};

// CSR, with the columns of each row sorted and distinct.
struct CompressedRows {
  int* starts;
  int* cols;
  void* values;
};

class SparseMatrix {
 public:
  // Throws a ShapeError that names the first triplet which does not fit.
  SparseMatrix(const Triplets& triplets, Device device);
  SparseMatrix(const SparseMatrix& other, Device device);
  SparseMatrix(const SparseMatrix&) = delete;
  SparseMatrix& operator=(const SparseMatrix&) = delete;
  ~SparseMatrix();

  [[nodiscard]] const Sparsity& sparsity() const { return sparsity_; }
  [[nodiscard]] Extent extent() const {
    return {sparsity_.shape, device_,
            sparsity_.shape.empty() ? DeviceAffinity::loose : DeviceAffinity::firm};
  }

  [[nodiscard]] CompressedRows by_rows() const;
  // The rows of its transpose. The first call makes them on the host, and waits.
  [[nodiscard]] CompressedRows by_cols() const;
  // Comes before each use on a GPU, so that its memory outlasts that use.
  void claim() const;

 private:
  struct Copies;

  Sparsity sparsity_;
  ElementType type_;
  Device device_;
  std::unique_ptr<Copies> copies_;
};

using SharedSparse = std::shared_ptr<const SparseMatrix>;

// What a formula holds of a Sparse: the matrix that it had, and the means to see that it has
// another.
struct SparseOperand {
  SharedSparse matrix;
  std::shared_ptr<const Tenancy> tenancy;
  Tenancy::Term term;

  [[nodiscard]] bool is_stale() const { return tenancy->has_ended(term); }
  void require_current() const { tenancy->require_live(term); }
};

}  // namespace lazuli::detail
