// Sparse matrices from formulas of others.
#include <lazuli/assembly/assembly.hpp>
#include <lazuli/assembly/words.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/steps/structured_ref.hpp>
#include <lazuli/core/sparse/routines.hpp>
#include <lazuli/core/sparse/triplets.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

// This returns nothing if no entry is zero.
std::optional<CsrArrays> without_zeros(const CsrArrays& a) {
  return with_blas_type(a.values.type(), [&]<class T>(T /*zero*/) -> std::optional<CsrArrays> {
    const VectorView<const T> values(a.values);
    if (a.nonzeros() == 0 || all_of(values != 0)) {
      return std::nullopt;
    }
    const Vector<Index> kept = find(values != 0);
    return CsrArrays{a.shape, words_of(searchsorted(kept, indices_in(a.starts))),
                     words_of(picked(indices_in(a.cols), kept)), evaluate(picked(values, kept))};
  });
}

SharedSparse finished(const CsrArrays& arrays) {
  const Scope here{arrays.device()};
  return measured(without_zeros(arrays).value_or(arrays));
}

// The result of a formula has to outlive the user's arrays, and those may change.
CsrArrays owned(CsrArrays arrays) {
  for (Region* words : {&arrays.starts, &arrays.cols}) {
    *words = words->sharers() == 0 ? copy_to(*words, words->device(), col_major) : *words;
  }
  return arrays;
}

// The columns stand in for the values, which nothing reads.
CsrArrays pattern_only(CsrArrays arrays) {
  arrays.values = arrays.cols;
  return arrays;
}

CsrArrays pattern_of_band(const device::Band& band) {
  const Shape shape{band.rows, band.cols};
  const auto i = arange<Index>(shape.rows);
  const Vector<Index> firsts = clamp(i - band.below, 0, shape.cols);
  const Vector<Index> starts = pad(cumsum(min(i + (band.above + 1), shape.cols) - firsts), 1, 0);
  const auto entries = arange<Index>(size_of(band));
  const Vector<Index> rows = searchsorted(starts, entries + 1) - 1;
  const Region cols = words_of(entries + picked(firsts - starts.segment(0, shape.rows), rows));
  return {shape, words_of(starts), cols, cols};
}

std::optional<Support> support_of(const Assignment& assignment) {
  const Graph graph = simplify(differentiate(import_job({&assignment, 1})), Order::cheapest);
  return graph.stores.empty() ? Support{} : graph.stores.front().value.support();
}

}  // namespace

SharedSparse assemble_sum(const SparseMatrix& a, double beta, const SparseMatrix& b) {
  return finished(sparse_sum(a.arrays(), beta, b.arrays()));
}

SharedSparse assemble_product(const SparseMatrix& a, const SparseMatrix& b) {
  return finished(sparse_product(a.arrays(), b.arrays()));
}

// Each entry of A meets each of B.
SharedSparse assemble_kron(const SparseMatrix& a, const SparseMatrix& b) {
  using Part = SparseArray::Part;
  const Shape block = b.sparsity().shape;
  const Index inner = b.sparsity().nonzeros;
  const Shape shape{a.sparsity().shape.rows * block.rows, a.sparsity().shape.cols * block.cols};
  const Index outer = a.sparsity().nonzeros;
  check_sparse_size(shape, outer * inner);
  const Scope here{a.extent().device};
  const auto positions = [&](Part part, Index size) {
    return evaluate(kron(indices_in(a.array({part})) * size, ones<Index>(inner)) +
                    kron(ones<Index>(outer), indices_in(b.array({part}))));
  };
  const Region values = with_view_of(a.arrays().values, [&]<class View>(const View& of_a) {
    return kron(of_a, View(b.arrays().values));
  });
  const SharedSparse all = from_triplets(shape, positions(Part::rows, block.rows),
                                         positions(Part::cols, block.cols), values);
  return with_values({all}, all->arrays().values);
}

SharedSparse transpose_of(const SparseMatrix& a) {
  return std::make_shared<const SparseMatrix>(a.arrays(col_major), a.sparsity().transposed());
}

SharedSparse placed_like(const Formula& formula, const SharedSparse& result) {
  for (const Argument& argument : formula.arguments) {
    const auto* sparse = std::get_if<const SparseOperand*>(&argument);
    if (const SplitSparse* split = sparse != nullptr ? (*sparse)->matrix->split() : nullptr) {
      return placed(result, result->extent().device.split_over(split->rows.group));
    }
  }
  return result;
}

Positions nonzero_positions(const Formula& formula, Shape shape, Device device) {
  check_sparse_size(shape, 0);
  const Region destination = Region::unallocated(shape, int32_storage, col_major, device);
  const Assignment assignment{&destination, formula};
  const std::optional<Support> support = support_of(assignment);
  const auto matrix_of = [&](const SparseRows& rows) {
    return argument_at<const SparseOperand*>({&assignment, 1}, rows.matrix)->matrix;
  };
  if (support && support->patterns.size() == 1 && !support->band) {
    return {matrix_of(support->patterns.front()), support->patterns.front().order};
  }
  const auto [patterns, band] =
      support.value_or(Support{.band = Bandwidth{shape.rows, shape.cols}});
  CsrArrays all = CsrArrays::with_room(shape, 0, int32_storage, device);
  if (band) {
    const device::Band within = band_of({shape, {}, band->below, band->above});
    if (size_of(within) > most_lines) {
      throw ShapeError(text(
          "[Sparse] this ", shape, " formula is dense, since it is not known to be ",
          "zero where its sparse operands are; that is past the limit of ", "2^31 - 1 entries"));
    }
    all = pattern_of_band(within);
  }
  for (const SparseRows& rows : patterns) {
    all = sparse_sum(pattern_only(matrix_of(rows)->arrays(rows.order)), 1, all);
  }
  return {measured(all)};
}

SharedSparse with_values(const Positions& positions, const Region& values) {
  const auto& [matrix, order] = positions;
  CsrArrays arrays = matrix->arrays(order);
  arrays.values = values;
  if (const std::optional<CsrArrays> fewer = without_zeros(arrays)) {
    return measured(*fewer);
  }
  const Sparsity& sparsity = matrix->sparsity();
  return std::make_shared<const SparseMatrix>(
      owned(arrays), order == row_major ? sparsity : sparsity.transposed());
}

}  // namespace lazuli::detail
