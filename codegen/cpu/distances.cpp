// A block of a table of distances, as sums of squared differences.
#include <lazuli/codegen/cpu/blocks.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

// So many rows' sums stay in vector registers. Their terms are copied side by side, a chunk at a
// time, so that the layout of the points does not matter.
constexpr Index lanes = 32;
constexpr Index chunk = 64;

template <class T, class Point>
std::array<T, lanes> squared_differences(const std::array<std::array<T, lanes>, chunk>& terms,
                                         Index count, const Point& point) {
  std::array<T, lanes> sums{};
  for (Index k = 0; k < count; ++k) {
    const T other = point(k);
    for (Index i = 0; i < lanes; ++i) {
      sums[i] += (terms[k][i] - other) * (terms[k][i] - other);
    }
  }
  return sums;
}

template <class T>
void add_distances(const ArrayRef& of_rows, const ArrayRef& of_cols, const Block& block, T* sums,
                   const Bindings& bindings) {
  const auto* x = bindings.pointer<T>(of_rows);
  const auto* y = bindings.pointer<T>(of_cols);
  const Index depth = of_rows.shape().cols;
  std::array<std::array<T, lanes>, chunk> terms;  // NOLINT(*-member-init): it is written first
  for (Index top = 0; top < block.shape.rows; top += lanes) {
    const Index rows = std::min(lanes, block.shape.rows - top);
    for (Index first = 0; first < depth; first += chunk) {
      const Index count = std::min(chunk, depth - first);
      for (Index k = 0; k < count; ++k) {
        for (Index i = 0; i < lanes; ++i) {
          terms[k][i] =
              x[of_rows.strided.offset(block.top + top + std::min(i, rows - 1), first + k)];
        }
      }
      for (Index j = 0; j < block.shape.cols; ++j) {
        const std::array<T, lanes> part = squared_differences(terms, count, [&](Index k) {
          return y[of_cols.strided.offset(block.left + j, first + k)];
        });
        for (Index i = 0; i < rows; ++i) {
          sums[j * block.shape.rows + top + i] += part[i];
        }
      }
    }
  }
}

}  // namespace

void distances_in(const Block& block, const ArrayRef& of_rows, const ArrayRef& of_cols,
                  void* buffer, const Bindings& bindings) {
  const auto in = [&]<class T>(T* sums) {
    std::fill_n(sums, block.shape.size(), T{});
    add_distances(of_rows, of_cols, block, sums, bindings);
  };
  of_rows.type == ElementType::float32 ? in(static_cast<float*>(buffer))
                                       : in(static_cast<double*>(buffer));
}

void pairs_at(const Instruction& pair, const Stage& stage, const void* const* positions,
              Index count, void* buffer, const Bindings& bindings) {
  with_blas_type(pair.type, [&]<class E>(E /*zero*/) {
    using T = Computed<E>;
    const auto row = [&](std::size_t table, std::size_t axis, Index k) {
      const ArrayRef& array = stage.tables[table];
      return bindings.pointer<T>(array) +
             static_cast<const Index*>(positions[axis])[k] * array.strided.row_stride;
    };
    const Index depth = stage.tables[pair.source].shape().cols;
    for (Index k = 0; k < count; ++k) {
      const T* const a = row(pair.source, 0, k);
      const T* const b = row(pair.other, 1, k);
      T sum{};
      for (Index d = 0; d < depth; ++d) {
        sum = sum +
              (pair.function == Function::multiply ? a[d] * b[d] : (a[d] - b[d]) * (a[d] - b[d]));
      }
      static_cast<T*>(buffer)[k] = sum;
    }
  });
}

}  // namespace lazuli::detail::cpu_backend
