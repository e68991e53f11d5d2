#include <lazuli/core/sparse/triplets.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/sparse/counting_sort.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

// Returns how many entries are left.
template <class T>
int compress(const Triplets& given, const CsrArrays& into) {
  const auto* values = reinterpret_cast<const T*>(given.values.data());
  auto* sums = reinterpret_cast<T*>(into.values.first());
  int* const starts = ints_of(into.starts);
  int* const cols = ints_of(into.cols);
  // For now `cols` has the number of each triplet, which is read before its place is written.
  int* const order = cols;
  counting_sort(given.rows, std::span(starts, given.shape.rows + 1),
                [&](int k, int position) { order[position] = k; });
  int count = 0;
  for (Index i = 0; i < given.shape.rows; ++i) {
    const std::span row(order + starts[i], order + starts[i + 1]);
    std::ranges::sort(row, {}, [&](int k) { return std::pair{given.cols[k], k}; });
    starts[i] = count;
    for (const int k : row) {
      if (count == starts[i] || cols[count - 1] != given.cols[k]) {
        cols[count] = static_cast<int>(given.cols[k]);
        sums[count++] = values[k];
      } else {
        sums[count - 1] += values[k];
      }
    }
  }
  return starts[given.shape.rows] = count;
}

}  // namespace

void check_sparse_size(Shape shape, Index entries) {
  if (std::min(shape.rows, shape.cols) < 0) {
    throw ShapeError(text("[Sparse] ", shape, ": a size cannot be negative"));
  }
  if (std::max({shape.rows, shape.cols, entries}) > most_lines) {
    throw ShapeError(text("[Sparse] ", shape, " with ", entries,
                          " entries is past the limit of 2^31 - 1 rows, columns or entries"));
  }
}

void check_triplet_counts(Index rows, Index cols, Index values) {
  if (rows != values || cols != values) {
    throw ShapeError(text("[Sparse] there are ", rows, " rows, ", cols, " columns and ", values,
                          " values: each entry needs one of each"));
  }
}

void check_triplet(Index k, Index row, Index col, Shape shape) {
  if (row < 0 || row >= shape.rows || col < 0 || col >= shape.cols) {
    throw ShapeError(text("[Sparse] entry ", k, " is at (", row, ", ", col, "), outside a ", shape,
                          " matrix, whose indices start at 0"));
  }
}

CsrArrays compressed(const Triplets& given) {
  const Shape shape = given.shape;
  const auto count = std::ssize(given.values) / size_of(given.type);
  check_sparse_size(shape, count);
  check_triplet_counts(std::ssize(given.rows), std::ssize(given.cols), count);
  for (Index k = 0; k < count; ++k) {
    check_triplet(k, given.rows[k], given.cols[k], shape);
  }
  const CsrArrays all = CsrArrays::with_room(shape, count, given.type, Device::cpu());
  const Window left{
      {with_blas_type(given.type, [&]<class T>(T /*zero*/) { return compress<T>(given, all); }),
       1}};
  return {shape, all.starts, all.cols.part(left), all.values.part(left)};
}

Sparsity sparsity_on_host(const CsrArrays& matrix) {
  Sparsity sparsity{matrix.shape, matrix.nonzeros()};
  const int* const starts = ints_of(matrix.starts);
  for (Index i = 0; i < matrix.shape.rows; ++i) {
    sparsity.longest_row = std::max<Index>(sparsity.longest_row, starts[i + 1] - starts[i]);
  }
  const Region lengths =
      Region::zeros({matrix.shape.cols, 1}, int32_storage, col_major, Device::cpu());
  for (const int j : std::span(ints_of(matrix.cols), matrix.nonzeros())) {
    sparsity.longest_col = std::max<Index>(sparsity.longest_col, ++ints_of(lengths)[j]);
  }
  const int* const cols = ints_of(matrix.cols);
  Index beside = 0;
  for (Index k = sparsity.longest_row; k < sparsity.nonzeros; ++k) {
    beside += std::abs(cols[k] - cols[k - sparsity.longest_row]) <= Sparsity::stencil_reach ? 1 : 0;
  }
  sparsity.is_stencil = beside > sparsity.nonzeros / 2;
  return sparsity;
}

}  // namespace lazuli::detail
