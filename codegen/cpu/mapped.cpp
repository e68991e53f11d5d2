// Products and solves with a matrix that an index map describes.
#include <lazuli/codegen/cpu/gemm.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

#include <vector>

namespace lazuli::detail::cpu_backend {
namespace {

using device::OnDiagonal;
using device::Use;

// Rows `first` to before `end`.
struct Rows {
  Index first;
  Index end;

  [[nodiscard]] Index size() const { return std::max<Index>(end - first, 0); }
};

template <class T>
class StoredColumns {
 public:
  StoredColumns(const MappedMatrix& a, const Bindings& bindings)
      : a_(a), origin_(bindings.pointer<T>(a.origin)) {}

  // Those that these columns have.
  [[nodiscard]] Rows rows_of(Index left, Index right) const {
    return {std::max<Index>(left - a_.band.above, 0),
            std::min(right + a_.band.below, a_.band.rows)};
  }

  // sums += factor*(column j, without the diagonal), where sums starts at row `top`.
  void add_column(Index j, T factor, T* sums, Index top) {
    for_each_side(j, [&](Index first, const Line& line) {
      Eigen::Map<DenseVector<T>> into(sums + (first - top), line.size());
      if (a_.reading.direct == Use::conjugated) {
        into += factor * line.conjugate();
      } else {
        into += factor * line;
      }
    });
  }

  // Column j, without the diagonal and transposed into a row, times x.
  T dot_column(Index j, const T* x) {
    T sum{};
    for_each_side(j, [&](Index first, const Line& line) {
      const Line other(x + first, line.size());
      sum += a_.reading.transposed == Use::conjugated ? line.dot(other)
                                                      : line.cwiseProduct(other).sum();
    });
    return sum;
  }

  [[nodiscard]] T times_diagonal(Index j, T factor) const {
    if (a_.reading.diagonal == OnDiagonal::like_the_rest) {
      return diagonal(j) * factor;
    }
    return a_.reading.diagonal == OnDiagonal::unit ? factor : std::real(diagonal(j)) * factor;
  }

  [[nodiscard]] T diagonal(Index j) const {
    const Use use = a_.reads_direct() ? a_.reading.direct : a_.reading.transposed;
    return use == Use::conjugated ? Eigen::numext::conj(origin_[a_.map(j, j)])
                                  : origin_[a_.map(j, j)];
  }

 private:
  using Line = Eigen::Map<const DenseVector<T>>;

  // Calls visit(first row, elements) above the diagonal and below it.
  template <class Visit>
  void for_each_side(Index j, const Visit& visit) {
    const auto [first, end] = rows_of(j, j + 1);
    for (const Rows side : {Rows{first, std::min(j, end)}, Rows{j + 1, end}}) {
      if (side.size() > 0) {
        visit(side.first,
              Line(contiguous(origin_ + a_.map(side.first, j), side.size()), side.size()));
      }
    }
  }

  const T* contiguous(const T* first, Index size) {
    if (a_.map.row_stride == 1) {
      return first;
    }
    gathered_.resize(static_cast<std::size_t>(size));
    for (Index k = 0; k < size; ++k) {
      gathered_[k] = first[k * a_.map.row_stride];
    }
    return gathered_.data();
  }

  const MappedMatrix& a_;
  const T* origin_;
  std::vector<T> gathered_;
};

// What a run of stored columns gives to A*x.
template <class T>
struct Share {
  Index top = 0;
  DenseVector<T> sums;
};

template <class T>
Share<T> share_of(const MappedMatrix& a, Index left, Index right, const DenseVector<T>& x,
                  const Bindings& bindings) {
  StoredColumns<T> columns(a, bindings);
  const Rows rows = a.reads_direct() ? columns.rows_of(left, right) : Rows{left, right};
  Share<T> share{rows.first, DenseVector<T>::Zero(rows.size())};
  for (Index j = left; j < right; ++j) {
    if (a.reads_direct()) {
      columns.add_column(j, x(j), share.sums.data(), share.top);
    }
    if (a.reads_transposed()) {
      share.sums(j - share.top) += columns.dot_column(j, x.data());
    }
    if (j < a.band.rows) {
      share.sums(j - share.top) += columns.times_diagonal(j, x(j));
    }
  }
  return share;
}

// The columns are cut by size alone, so the number of threads does not change a result.
template <class T>
void multiply_column(const MappedProduct& call, Index column, const Bindings& bindings) {
  const DenseVector<T> x = gathered_column<T>(call.x, column, bindings);
  const Index cols = call.a.band.cols;
  const Index runs = std::min<Index>(device::divide_up(cols, 256), 32);
  std::vector<Share<T>> shares(static_cast<std::size_t>(runs));
  parallel_ranges(runs, size_of(call.a.band), [&](Index first, Index last) {
    for (Index k = first; k < last; ++k) {
      // From both ends in turn, because a triangle's columns differ in length.
      const Index run = k % 2 == 0 ? k / 2 : runs - 1 - k / 2;
      shares[run] = share_of(call.a, cols * run / runs, cols * (run + 1) / runs, x, bindings);
    }
  });
  DenseVector<T> product = DenseVector<T>::Zero(call.y.shape().rows);
  for (const auto& [top, sums] : shares) {
    if (sums.size() > 0) {
      product.segment(top, sums.size()) += sums;
    }
  }
  update(column_of<T>(call.y, column, bindings), bindings.value<T>(call.alpha), product,
         bindings.value<T>(call.beta));
}

// For many columns. One panel of A at a time is made dense, without its zeros, for gemm.
template <class T>
void multiply_by_panels(const MappedProduct& call, const Bindings& bindings) {
  constexpr Index panel_depth = 192;
  const ArrayRef a = call.a.unfolded(call.stored_type);
  const Index rows = call.y.shape().rows;
  const Index cols = call.y.shape().cols;
  const bool is_lower = (call.a.triangle == lower) == call.a.reads_direct();
  const bool mirrors = call.a.kind.mirrors();
  DenseMatrix<T> product = DenseMatrix<T>::Zero(rows, cols);
  for (Index k = 0; k < a.shape().cols; k += panel_depth) {
    const Index depth = std::min(panel_depth, a.shape().cols - k);
    const Rows met{is_lower && !mirrors ? k : 0,
                   is_lower || mirrors ? rows : std::min(rows, k + depth)};
    if (met.size() > 0) {
      DenseMatrix<T> panel = gathered<T>(a, {met.first, k, {met.size(), depth}}, bindings);
      DenseMatrix<T> x = gathered<T>(call.x, {k, 0, {depth, cols}}, bindings);
      gemm<T>(T{1}, {map_of(panel)}, {map_of(x)}, T{1},
              block_of(map_of(product), met.first, 0, met.size(), cols));
    }
  }
  for (Index j = 0; j < cols; ++j) {
    update<T>(column_of<T>(call.y, j, bindings), bindings.value<T>(call.alpha), product.col(j),
              bindings.value<T>(call.beta));
  }
}

template <class T>
void substitute_column(const Substitution& call, Index column, const Bindings& bindings) {
  const MappedMatrix& a = call.a;
  StoredColumns<T> columns(a, bindings);
  DenseVector<T> x = column_of<T>(call.x, column, bindings);
  const bool descends = (a.triangle == lower) == a.reads_direct();
  for (Index step = 0; step < x.size(); ++step) {
    const Index j = descends ? step : x.size() - 1 - step;
    if (a.reads_transposed()) {
      x(j) -= columns.dot_column(j, x.data());
    }
    if (a.reading.diagonal != OnDiagonal::unit) {
      x(j) /= columns.diagonal(j);
    }
    if (a.reads_direct()) {
      columns.add_column(j, -x(j), x.data(), 0);
    }
  }
  column_of<T>(call.x, column, bindings) = x;
}

}  // namespace

void run(const MappedProduct& call, const Bindings& bindings) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    if (call.sweep == Sweep::panels) {
      return multiply_by_panels<T>(call, bindings);
    }
    for (Index column = 0; column < call.x.shape().cols; ++column) {
      multiply_column<T>(call, column, bindings);
    }
  });
}

void run(const Substitution& call, const Bindings& bindings) {
  const Index columns = call.x.shape().cols;
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    parallel_ranges(columns, columns * size_of(call.a.band), [&](Index first, Index last) {
      for (Index column = first; column < last; ++column) {
        substitute_column<T>(call, column, bindings);
      }
    });
  });
}

}  // namespace lazuli::detail::cpu_backend
