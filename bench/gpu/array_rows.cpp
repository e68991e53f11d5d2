// Indices, sums by label, scans, sorts, stencils and the axes of batches.
#include "gpu_bench.hpp"

namespace bench {
namespace {

using namespace lazuli;

constexpr Index side = 8192;
constexpr Index elements = side * side;
constexpr double array_bytes = 4.0 * elements;

const char* in_words(Layout layout) { return layout == col_major ? "" : ", row-major"; }

Matrix<float> random_in(Layout layout, Index rows, Index cols) {
  Matrix<float> A(rows, cols, layout);
  A = randn<float>(rows, cols);
  return A;
}

void index_rows(const GpuBench& gpu) {
  constexpr Index rows = 1 << 22;
  constexpr Index cols = 128;
  constexpr double bytes = rows * (8.0 * cols + 8);
  const Matrix<float> X = random_in(row_major, rows, cols);
  const Vector<Index> idx = randperm(rows);
  for (const Layout layout : {row_major, col_major}) {
    Matrix<float> Y(rows, cols, layout);
    Matrix<float> Z(rows, cols, row_major);
    const std::string what = layout == row_major ? ", 2²²×128" : ", where `Y` is column-major";
    const char* target = layout == row_major ? "0.85 of copy" : "";
    gpu.time({"`Y = X.rows(idx)`" + what, [&] { Y = X.rows(idx); },
              [&] { return agree(Y.row(5), X.row(idx.at(5)), 0); }, bytes, target});
    gpu.time({"`X.rows(idx) = Y`" + what, [&] { Z.rows(idx) = Y; }, [&] { return agree(Z, X, 0); },
              bytes, target});
    Z = 0;
    gpu.time({"`X.rows(idx) += Y`" + what, [&] { Z.rows(idx) += Y; },
              [&] { return agree(Z, X, 0); }, 1.5 * bytes});
  }
}

void label_rows(const GpuBench& gpu) {
  constexpr Index rows = 1 << 22;
  constexpr Index cols = 32;
  for (const Layout layout : {col_major, row_major}) {
    const Matrix<float> X = random_in(layout, rows, cols);
    for (const Index lowest : {0, 255}) {
      const Vector<Index> labels = randi(lowest, 256, rows);
      Matrix<float> S;
      gpu.time({text("`sum_by`, 2²²×32", in_words(layout),
                     lowest == 0 ? ", 256 labels" : ", all one label"),
                [&] { S = sum_by(X, labels, 256); },
                [&] { return agree(S.row(255).t(), sum(X % each_col(labels == 255), per_col)); },
                rows * (4.0 * cols + 8), "0.6 of copy"});
    }
  }
  const Vector<float> x = randn<float>(elements);
  Vector<Index> counts;
  gpu.time({"`histogram` of 2²⁶, 256 bins", [&] { counts = histogram(x, -4, 4, 256); },
            [&] { return counts.at(128) == count(x >= 0 && x < 1.0 / 32).value(); }, array_bytes,
            "0.6 of copy"});
}

void scan_rows(const GpuBench& gpu) {
  const Vector<float> x = randu<float>(elements);
  Vector<float> y;
  gpu.time({"`cumsum` of 2²⁶", [&] { y = cumsum(x); },
            [&] { return agree(y.segment(elements - 1, 1), sum(x) * ones<float>(1)); },
            2 * array_bytes, "0.70 of copy"});
  const auto odd = x.segment(0, elements - 1);
  gpu.time({"`cumsum` of 2²⁶ − 1", [&] { y = cumsum(odd); },
            [&] { return agree(y.segment(elements - 2, 1), sum(odd) * ones<float>(1)); },
            2 * array_bytes, "0.70 of copy"});
  const Vector<float> near_one = exp((x - 0.5) / 4096);
  gpu.time({"`cumprod` of 2²⁶", [&] { y = cumprod(near_one); },
            [&] { return agree(cast<double>(y), exp(cumsum(log(cast<double>(near_one)))), 1e10); },
            2 * array_bytes});
  const Matrix<float> A = reshape(x, side, side);
  Matrix<float> B;
  for (const Axis axis : {per_col, per_row}) {
    gpu.time({text("`cumsum`, 8192², ", axis == per_col ? "along" : "across", " memory"),
              [&] { B = cumsum(A, axis); }, [&] { return agree(max(B, axis), sum(A, axis)); },
              2 * array_bytes, "0.70 of copy"});
  }
}

void sort_rows(const GpuBench& gpu) {
  const Vector<float> x = randn<float>(elements);
  Vector<Index> order;
  gpu.time({"`argsort` of 2²⁶", [&] { order = argsort(x); },
            [&] { return agree(x[order], sort(x), 0) && all_of(diff(x[order]) >= 0).value(); }, 0,
            "3595 µs"});
  Vector<float> sorted;
  Scalar<float> middle;
  gpu.compare({"`median` of 2²⁶", [&] { middle = median(x); }, "`sort`", [&] { sorted = sort(x); },
               [&] { return agree(middle, mean(sorted.segment(elements / 2 - 1, 2))); },
               array_bytes, "4× as fast"});
  for (const Index k : {10, 1000}) {
    TopK<float, Rank::column> best;
    gpu.compare({text("the top ", k, " of 2²⁶"), [&] { best = topk(x, k); }, "`sort`",
                 [&] { sorted = sort(x, descending); },
                 [&] { return agree(best.values, sorted.segment(0, k), 0); }, array_bytes});
  }
  for (const Layout layout : {row_major, col_major}) {
    const Matrix<float> A = random_in(layout, side, side);
    Matrix<float> rows(side, side, layout);
    TopK<float, Rank::matrix> best;
    gpu.compare({text("the top 10 of each row, 8192²", in_words(layout)),
                 [&] { best = topk(A, 10, per_row); }, "`sort`",
                 [&] { rows = sort(A, per_row, descending); },
                 [&] { return agree(best.values, rows.block(0, 0, side, 10), 0); }, array_bytes,
                 "0.5 of copy"});
  }
}

// The same sum of blocks, inside the edges, is the baseline.
void stencil_row(const GpuBench& gpu, const std::string& work, const Matrix<float>& A,
                 const auto& stencil, const Matrix<float>& taps) {
  const Index reach = taps.rows() - 1;
  Matrix<float> B;
  const auto is_right = [&] {
    Matrix<float> inside(side - reach, side - reach);
    for (Index q = 0; q <= reach; ++q) {
      for (Index p = 0; p <= reach; ++p) {
        inside += taps.at(p, q) * A.block(reach - p, reach - q, side - reach, side - reach);
      }
    }
    return agree(B.block(reach / 2, reach / 2, side - reach, side - reach), inside);
  };
  gpu.time({work, [&] { B = stencil; }, is_right, 2 * array_bytes, "0.88 of copy"});
}

void stencil_rows(const GpuBench& gpu) {
  const Matrix<float> A = random_matrix(side, side);
  for (const Edge edge : {Edge::wrap, Edge::zero}) {
    const auto at = [&](Index down, Index right) { return shift(A, down, right, edge); };
    const auto sides = at(1, 0) + at(-1, 0) + at(0, 1) + at(0, -1);
    const auto corners = at(1, 1) + at(-1, 1) + at(1, -1) + at(-1, -1);
    const char* edges = edge == Edge::wrap ? ", periodic" : ", zero beyond the edges";
    stencil_row(gpu, text("5-point stencil", edges), A, sides - 4 * A,
                {{0, 1, 0}, {1, -4, 1}, {0, 1, 0}});
    stencil_row(gpu, text("9-point stencil", edges), A, 4 * sides + corners - 20 * A,
                {{1, 4, 1}, {4, -20, 4}, {1, 4, 1}});
  }
  for (const Index n : {3, 5}) {
    const Matrix<float> H = random_matrix(n, n);
    stencil_row(gpu, text("`conv2` by ", n, "×", n, ", `Conv::same`"), A, conv2(A, H, Conv::same),
                H);
  }
}

void member_rows(const GpuBench& gpu) {
  for (const Index n : {64, 6}) {
    const Batch<float> Q = randn<float>(elements / (n * n), n, n);
    for (const Axis axis : {per_col, per_row}) {
      Batch<float> sums;
      gpu.time(
          {text("`sum(Q, ", axis == per_col ? "per_col" : "per_row", ")`, members of ", n, "×", n),
           [&] { sums = sum(Q, axis); }, [&] { return agree(sums[77].col(0), sum(Q[77], axis)); },
           4.0 * static_cast<double>(Q.count() * n * (n + 1)),
           n == 64 ? "0.85 of copy" : "0.6 of copy"});
    }
  }
}

}  // namespace

void run_array_rows() {
  const GpuBench gpu;
  print_heading("Indices and labels");
  index_rows(gpu);
  label_rows(gpu);
  print_heading("Scans and sorts");
  scan_rows(gpu);
  sort_rows(gpu);
  print_heading("Stencils at 8192²");
  stencil_rows(gpu);
  print_heading("Along the axes of a batch of 2²⁶ elements");
  member_rows(gpu);
  member_transform_rows(gpu);
}

}  // namespace bench
