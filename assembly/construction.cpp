// Sparse matrices from the user's triplets and arrays.
#include <lazuli/assembly/assembly.hpp>
#include <lazuli/assembly/words.hpp>
#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/sparse/split.hpp>
#include <lazuli/core/sparse/triplets.hpp>
#include <lazuli/core/text.hpp>
#include <lazuli/sparse.hpp>

namespace lazuli::detail {
namespace {

using IndexView = VectorView<const Index>;

// The first position at which a mask is true.
template <Expression E>
std::optional<Index> first_true(const E& mask) {
  return mask.size() > 0 && any_of(mask) ? std::optional(argmax(cast<Index>(mask)).value())
                                         : std::nullopt;
}

// Each run of equal triplets is a row of a sparse matrix, whose sums have a fixed order and a small
// error however long the run is.
Region sums_of_runs(const Vector<Index>& firsts, const Vector<Index>& order, const Region& values) {
  const Shape shape{firsts.size(), order.size()};
  const Region starts = words_of(vstack(firsts, order.size() * ones<Index>(1)));
  const auto runs = std::make_shared<const SparseMatrix>(
      CsrArrays{shape, starts, words_of(order), values},
      Sparsity{shape, order.size(), longest_row_of(starts), 1});
  return with_blas_type(
      values.type(), [&]<class T>(T /*zero*/) { return evaluate(sum(Sparse<T>(runs), per_row)); });
}

SharedSparse from_split_columns(Shape shape, const Region& rows, const Region& cols,
                                const Region& values, Device device) {
  const auto own_part_of = [&](const Region& all) {
    return copy_to(all, Device::cpu().split_over(device.group()), col_major).local();
  };
  const std::array own{own_part_of(rows), own_part_of(cols), own_part_of(values)};
  const auto count = static_cast<std::size_t>(own[0].shape().rows);
  const auto indices = [&](const Region& column) {
    return std::span(reinterpret_cast<const Index*>(column.first()), count);
  };
  return from_split_triplets({shape,
                              values.type(),
                              indices(own[0]),
                              indices(own[1]),
                              {own[2].first(), count * size_of(values.type())}},
                             RankRuns{device.group(), values.shape().rows}.own().first, device);
}

void check_starts(const Region& words) {
  const auto starts = indices_in(words);
  if (const Index first = starts.at(0); first != 0) {
    throw ShapeError(
        text("[csr_view] the first row starts at ", static_cast<int>(first), ", and not at 0"));
  }
  const Index rows = starts.size() - 1;
  const auto ends = starts.segment(1, rows);
  if (const auto i = first_true(ends < starts.segment(0, rows) || ends > most_lines)) {
    throw ShapeError(text("[csr_view] row ", *i, " starts at ", starts.at(*i), " and ends at ",
                          static_cast<int>(ends.at(*i))));
  }
}

void check_columns(const CsrArrays& arrays) {
  const auto cols = indices_in(arrays.cols);
  const Vector<Index> starts = indices_in(arrays.starts);
  const auto row_of = [&](const auto& entry) { return searchsorted(starts, entry + 1) - 1; };
  if (const auto k = first_true(cols >= arrays.shape.cols)) {
    throw ShapeError(text("[csr_view] entry ", *k, " is in column ", static_cast<int>(cols.at(*k)),
                          ", outside a ", arrays.shape, " matrix, whose indices start at 0"));
  }
  const auto entries = arange<Index>(cols.size());
  if (const auto k =
          first_true(cols <= shift(cols, 1) && picked(starts, row_of(entries)) != entries)) {
    throw ShapeError(text("[csr_view] in row ", row_of(entries).at(*k), ", column ", cols.at(*k),
                          " follows column ", cols.at(*k - 1),
                          ": sort each row and sum its repeats, or make a Sparse from triplets"));
  }
}

}  // namespace

Index longest_row_of(const Region& starts) {
  return starts.shape().rows > 1 ? max(diff(indices_in(starts))).value() : 0;
}

SharedSparse measured(const CsrArrays& arrays) {
  Sparsity sparsity{arrays.shape, arrays.nonzeros()};
  if (sparsity.nonzeros > 0) {
    const auto cols = indices_in(arrays.cols);
    sparsity.longest_row = longest_row_of(arrays.starts);
    sparsity.longest_col =
        max(make_counts("Sparse", cols, arrays.shape.cols, Indices::trusted)).value();
    const auto apart = abs(cols - shift(cols, sparsity.longest_row));
    sparsity.is_stencil = count(apart <= Sparsity::stencil_reach).value() > sparsity.nonzeros / 2;
  }
  return std::make_shared<const SparseMatrix>(arrays, sparsity);
}

SharedSparse from_triplets(const Triplets& on_host, Device device) {
  if (device.group() != nullptr) {
    return placed(from_triplets(on_host, Device::cpu()), device);
  }
  // The host sorts fewer than these in the time that a GPU takes to load its kernels.
  constexpr Index many = 1 << 21;
  if (!device.is_gpu() || std::ssize(on_host.rows) < many || current_recording() != no_recording) {
    return std::make_shared<const SparseMatrix>(on_host, device);
  }
  const auto uploaded = [&](std::span<const std::byte> bytes, ElementType type) {
    const Shape shape{std::ssize(bytes) / size_of(type), 1};
    return copy_from_host(Region::borrow_host(bytes.data(), type, shape, col_major), device,
                          col_major);
  };
  return from_triplets(on_host.shape, uploaded(std::as_bytes(on_host.rows), ElementType::index),
                       uploaded(std::as_bytes(on_host.cols), ElementType::index),
                       uploaded(on_host.values, on_host.type));
}

SharedSparse from_triplets(Shape shape, const Region& rows, const Region& cols,
                           const Region& values) {
  const IndexView i(rows);
  const IndexView j(cols);
  const Index count = values.shape().rows;
  check_sparse_size(shape, count);
  check_triplet_counts(i.size(), j.size(), count);
  for (const Region* given : {&rows, &cols, &values}) {
    if (given->split() != nullptr) {
      return from_split_columns(shape, rows, cols, values, given->placement());
    }
  }
  if (count == 0) {
    return measured(CsrArrays::with_room(shape, 0, values.type(), values.device()));
  }
  const Scope here{values.device()};
  if (const auto k = first_true(i < 0 || i >= shape.rows || j < 0 || j >= shape.cols)) {
    check_triplet(*k, i.at(*k), j.at(*k), shape);
  }
  Vector<Index> keys = i * shape.cols + j;
  const Vector<Index> order = argsort(keys);
  keys = Vector<Index>(picked(keys, order));
  Region sorted = with_view_of(values, [&](const auto& given) { return picked(given, order); });
  if (const auto is_new = arange<Index>(count) == 0 || keys != shift(keys, 1); !all_of(is_new)) {
    const Vector<Index> firsts = find(is_new);
    sorted = sums_of_runs(firsts, order, sorted);
    keys = Vector<Index>(picked(keys, firsts));
  }
  return measured({shape, words_of(searchsorted(keys, arange<Index>(shape.rows + 1) * shape.cols)),
                   words_of(mod(keys, shape.cols)), sorted});
}

SharedSparse borrow_csr(Shape shape, const int* starts, const int* cols, const void* values,
                        ElementType type) {
  check_sparse_size(shape, 0);
  const Region of_rows = Region::borrow_vector(starts, int32_storage, shape.rows + 1, 1);
  const Scope here{of_rows.device()};
  check_starts(of_rows);
  const Index count = indices_in(of_rows).at(shape.rows);
  if (count == 0) {
    return measured(CsrArrays::with_room(shape, 0, type, of_rows.device()));
  }
  const CsrArrays arrays{shape, of_rows, Region::borrow_vector(cols, int32_storage, count, 1),
                         Region::borrow_vector(values, type, count, 1)};
  if (arrays.cols.device() != arrays.device() || arrays.values.device() != arrays.device()) {
    throw DeviceError(text("[csr_view] the starts are on ", arrays.device(), ", the columns on ",
                           arrays.cols.device(), " and the values on ", arrays.values.device()));
  }
  check_columns(arrays);
  return measured(arrays);
}

}  // namespace lazuli::detail
