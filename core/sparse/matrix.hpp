// A sparse matrix with its element type erased. Its pattern never changes, so copies share it.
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
  // Most entries lie just beside their like in the row above, so neighbouring rows read
  // neighbouring elements of a column. The transpose is taken to be one too.
  bool is_stencil = false;

  // How far apart the columns of such entries may be.
  static constexpr Index stencil_reach = 8;

  [[nodiscard]] Sparsity transposed() const {
    return {shape.transposed(), nonzeros, longest_col, longest_row, is_stencil};
  }

  bool operator==(const Sparsity&) const = default;
};

// CSR, with the columns of each row sorted and distinct. The language has no 32-bit integers, so
// the indices are words: ints that are kept in arrays of float.
struct CsrArrays {
  Shape shape;
  Region starts;  // of each row, and the end of the last
  Region cols;
  Region values;

  // The starts are zeros, and the rest is not initialised.
  static CsrArrays with_room(Shape shape, Index nonzeros, ElementType type, Device device);

  [[nodiscard]] Index nonzeros() const { return cols.shape().rows; }
  [[nodiscard]] Device device() const { return starts.device(); }
  // They are complete when this returns. On the same device they are shared.
  [[nodiscard]] CsrArrays on(Device to) const;
  void claim(Access access) const;
};

inline constexpr ElementType int32_storage = ElementType::float32;

inline int* ints_of(const Region& words) { return reinterpret_cast<int*>(words.first()); }

// A plan reads a split matrix through one of the two that core/sparse/split.hpp describes.
enum class SparseShare : std::uint8_t { all, own_rows, near_columns };

// One of the arrays of a sparse matrix. Under col_major, it is that of the transpose.
struct SparseArray {
  enum class Part : std::uint8_t {
    values,
    starts,
    cols,
    rows,         // of each entry
    tiles,        // on a GPU, as tiles.hpp has them
    lower_order,  // the rows, in the order in which a substitution in that triangle can take them
    upper_order,
  };

  Part part = Part::values;
  Layout order = row_major;
  SparseShare share = SparseShare::all;

  auto operator<=>(const SparseArray&) const = default;
};

struct SplitSparse;

class SparseMatrix {
 public:
  // Throws a ShapeError that names the first triplet which does not fit.
  SparseMatrix(const Triplets& triplets, Device device);
  SparseMatrix(CsrArrays arrays, const Sparsity& sparsity);
  SparseMatrix(std::shared_ptr<const SplitSparse> split, const Sparsity& sparsity);
  SparseMatrix(const SparseMatrix&) = delete;
  SparseMatrix& operator=(const SparseMatrix&) = delete;
  ~SparseMatrix();

  [[nodiscard]] const Sparsity& sparsity() const { return sparsity_; }
  [[nodiscard]] Extent extent() const {
    return {sparsity_.shape, by_rows_.device(),
            sparsity_.shape.empty() ? DeviceAffinity::loose : DeviceAffinity::firm};
  }

  [[nodiscard]] const SplitSparse* split() const { return split_.get(); }
  [[nodiscard]] const SparseMatrix& share(SparseShare which) const;

  // All but its own three arrays are made by the first call that asks, which waits, and are kept.
  // Only the shares of a split matrix have any.
  [[nodiscard]] const CsrArrays& arrays(Layout order = row_major) const;
  [[nodiscard]] const Region& array(SparseArray which) const;
  // Comes before each use on a GPU, so that its memory outlasts that use.
  void claim() const;

 private:
  struct Derived;

  CsrArrays by_rows_;
  Sparsity sparsity_;
  std::unique_ptr<Derived> derived_;
  std::shared_ptr<const SplitSparse> split_;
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
