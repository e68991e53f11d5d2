// Routines that read or write one triangle. Each halves it down to tiles, and gives the rectangles
// between them to gemm. Unlike Eigen's triangular products, that uses every thread.
#include <lazuli/codegen/cpu/gemm.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

constexpr Index largest_tile = 48;

struct Range {
  Index first;
  Index size;

  [[nodiscard]] std::pair<Range, Range> halves() const {
    return {{first, size / 2}, {first + size / 2, size - size / 2}};
  }
};

// Those that a triangle of order n has in column j.
Range rows_in(Triangle triangle, Index j, Index n) {
  return triangle == upper ? Range{0, j + 1} : Range{j, n - j};
}

Op turning(Symmetry symmetry) {
  return symmetry == Symmetry::hermitian ? Op::adjoint : Op::transpose;
}

template <class T>
T image(T element, Symmetry symmetry) {
  return symmetry == Symmetry::hermitian ? Eigen::numext::conj(element) : element;
}

// A square matrix that is read from one triangle, and stands on one side of other matrices.
template <class T>
class Wrapped {
 public:
  Wrapped(const BlasTriangle& a, Side side, Index order, const Bindings& bindings)
      : matrix_(operated<T>(a.matrix, order, order, bindings)),
        is_lower_((a.form.triangle == lower) == (a.matrix.op == Op::none)),
        diag_(a.form.diag),
        is_left_(side == Side::left) {}

  void solve(Range range, MatrixMap<T> b) const {
    if (range.size <= largest_tile) {
      return solve_tile(tile(range, {}), lines(b, range));
    }
    const auto [source, sink] = in_order_of_flow(range);
    solve(source, b);
    add(T{-1}, between(source, sink), lines(b, source), lines(b, sink));
    solve(sink, b);
  }

  void multiply(Range range, std::optional<Symmetry> symmetry, T alpha, MatrixMap<T> b,
                MatrixMap<T> c) const {
    if (range.size <= largest_tile) {
      DenseMatrix<T> dense = tile(range, symmetry);
      return add(alpha, {{dense.data(), range.size, range.size, Eigen::OuterStride<>(range.size)}},
                 lines(b, range), lines(c, range));
    }
    const auto [source, sink] = in_order_of_flow(range);
    multiply(source, symmetry, alpha, b, c);
    multiply(sink, symmetry, alpha, b, c);
    add(alpha, between(source, sink), lines(b, source), lines(c, sink));
    if (symmetry) {
      add(alpha, between(source, sink).turned(turning(*symmetry)), lines(b, sink),
          lines(c, source));
    }
  }

 private:
  // The stored rectangle carries the first half's lines into the second's.
  [[nodiscard]] std::pair<Range, Range> in_order_of_flow(Range range) const {
    const auto [early, late] = range.halves();
    return is_lower_ == is_left_ ? std::pair{early, late} : std::pair{late, early};
  }

  [[nodiscard]] Operated<T> between(Range source, Range sink) const {
    return is_left_ ? matrix_.block(sink.first, source.first, sink.size, source.size)
                    : matrix_.block(source.first, sink.first, source.size, sink.size);
  }

  // The rows or columns of a neighbour that this range meets.
  [[nodiscard]] MatrixMap<T> lines(MatrixMap<T> other, Range range) const {
    return is_left_ ? block_of(other, range.first, 0, range.size, other.cols())
                    : block_of(other, 0, range.first, other.rows(), range.size);
  }

  void add(T alpha, const Operated<T>& piece, MatrixMap<T> b, MatrixMap<T> c) const {
    is_left_ ? add_product(alpha, piece, {b}, c) : add_product(alpha, {b}, piece, c);
  }

  [[nodiscard]] DenseMatrix<T> tile(Range range, std::optional<Symmetry> symmetry) const {
    DenseMatrix<T> dense;
    with_op(matrix_.op, matrix_.block(range.first, range.first, range.size, range.size).stored,
            [&](const auto& stored) { dense = stored; });
    for (Index j = 0; j < range.size; ++j) {
      for (Index i = is_lower_ ? 0 : j + 1; i < (is_lower_ ? j : range.size); ++i) {
        dense(i, j) = symmetry ? image(dense(j, i), *symmetry) : T{0};
      }
      if (diag_ == Diag::unit || symmetry == Symmetry::hermitian) {
        dense(j, j) = diag_ == Diag::unit ? 1 : std::real(dense(j, j));
      }
    }
    return dense;
  }

  void solve_tile(const DenseMatrix<T>& dense, MatrixMap<T> b) const {
    const auto solve_by = [&](const auto& triangle) {
      is_left_ ? triangle.solveInPlace(b) : triangle.template solveInPlace<Eigen::OnTheRight>(b);
    };
    is_lower_ ? solve_by(dense.template triangularView<Eigen::Lower>())
              : solve_by(dense.template triangularView<Eigen::Upper>());
  }

  Operated<T> matrix_;
  bool is_lower_;  // after its op
  Diag diag_;
  bool is_left_;
};

// c += alpha*a*b in one triangle.
template <class T>
void add_to_triangle(Triangle triangle, Range range, T alpha, const Operated<T>& a,
                     const Operated<T>& b, Index k, MatrixMap<T> c) {
  const auto add = [&](Range rows, Range cols, MatrixMap<T> into) {
    add_product(alpha, a.block(rows.first, 0, rows.size, k), b.block(0, cols.first, k, cols.size),
                into);
  };
  if (range.size <= largest_tile) {
    DenseMatrix<T> tile = DenseMatrix<T>::Zero(range.size, range.size);
    add(range, range, {tile.data(), range.size, range.size, Eigen::OuterStride<>(range.size)});
    for (Index j = 0; j < range.size; ++j) {
      const auto [top, height] = rows_in(triangle, j, range.size);
      c.col(range.first + j).segment(range.first + top, height) += tile.col(j).segment(top, height);
    }
    return;
  }
  const auto [early, late] = range.halves();
  const auto [rows, cols] = triangle == lower ? std::pair{late, early} : std::pair{early, late};
  add_to_triangle(triangle, early, alpha, a, b, k, c);
  add(rows, cols, block_of(c, rows.first, cols.first, rows.size, cols.size));
  add_to_triangle(triangle, late, alpha, a, b, k, c);
}

template <class T>
void syrk(const Syrk& call, const Bindings& bindings) {
  const T alpha = bindings.value<T>(call.alpha);
  const Op turn = turning(call.symmetry);
  const Operated<T> a = operated<T>(call.a, call.n, call.k, bindings);
  const Operated<T> b = operated<T>(call.b, call.n, call.k, bindings);
  MatrixMap<T> c = map_of<T>(call.c, call.n, call.n, bindings);
  const auto drop_imaginary_diagonal = [&] {
    for (Index j = 0; j < call.n && call.symmetry == Symmetry::hermitian; ++j) {
      c(j, j) = std::real(c(j, j));
    }
  };
  drop_imaginary_diagonal();
  for (Index j = 0; j < call.n; ++j) {
    const auto [top, height] = rows_in(call.triangle(), j, call.n);
    auto old = c.col(j).segment(top, height);
    scale_by_beta(old, bindings.value<T>(call.beta));
  }
  add_to_triangle(call.triangle(), {0, call.n}, alpha, a, b.turned(turn), call.k, c);
  if (call.update == Update::rank_2k) {
    add_to_triangle(call.triangle(), {0, call.n}, image(alpha, call.symmetry), b, a.turned(turn),
                    call.k, c);
  }
  drop_imaginary_diagonal();
  for (Index j = 0; j < call.n && !call.only; ++j) {
    for (Index i = 0; i < j; ++i) {
      c(i, j) = image(c(j, i), call.symmetry);
    }
  }
}

}  // namespace

void run(const Syrk& call, const Bindings& bindings) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) { syrk<T>(call, bindings); });
}

void run(const Trmm& call, const Bindings& bindings) {
  const Index order = call.side == Side::left ? call.m : call.n;
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    MatrixMap<T> c = map_of<T>(call.c, call.m, call.n, bindings);
    c.setZero();
    Wrapped<T>(call.a, call.side, order, bindings)
        .multiply({0, order}, call.symmetry, bindings.value<T>(call.alpha),
                  map_of<T>(call.b, call.m, call.n, bindings), c);
  });
}

void run(const Trsm& call, const Bindings& bindings) {
  const Index order = call.side == Side::left ? call.m : call.n;
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    Wrapped<T>(call.a, call.side, order, bindings)
        .solve({0, order}, map_of<T>(call.b, call.m, call.n, bindings));
  });
}

}  // namespace lazuli::detail::cpu_backend
