// Sparse matrices, beside the fastest of cuSPARSE's algorithms.
#include "sparse_matrices.hpp"
#include "vendor_sparse.hpp"

namespace bench {
namespace {

using namespace lazuli;

struct Named {
  std::string name;
  Sparse<float> matrix;
};

// Row i has about order/(i + 1) entries.
Sparse<float> longest_first(Index order) {
  std::vector<Index> rows;
  std::vector<Index> cols;
  for (Index i = 0; i < order; ++i) {
    for (Index j = i; j < order; j += i + 1) {
      rows.push_back(i);
      cols.push_back(j);
    }
  }
  return {order, order, Vector<Index>(rows), Vector<Index>(cols),
          random_vector<float>(std::ssize(rows))};
}

double bytes_of(const Sparse<float>& S, Index for_an_entry, Index columns) {
  const Index bytes = for_an_entry * S.nonzeros() + 4 * S.rows() * (1 + columns);
  return bytes > 100'000'000 ? static_cast<double>(bytes) : 0;
}

Row product_row(const GpuBench& gpu, const Named& of, Index columns, Layout layout,
                const std::string& target = {}) {
  const Sparse<float>& S = of.matrix;
  Matrix<float> X(S.cols(), columns, layout);
  X = 2 * randu<float>(S.cols(), columns) - 1;
  Matrix<float> Y(S.rows(), columns, layout);
  Matrix<float> R = Y;
  const std::string work = columns == 1
                               ? "`S*x`, " + of.name
                               : text("`S*X`, ", of.name, ", ", columns,
                                      layout == row_major ? " row" : " column", "-major columns");
  VendorSparse vendor(S);
  std::vector<Row> rows;
  for (const auto& [algorithm, theirs] : vendor.products(X, R)) {
    rows.push_back(
        gpu.measure({work, [&] { Y = S * X; }, algorithm, theirs, [&] { return agree(Y, R); },
                     bytes_of(S, 8, 2 * columns), target, Rounds::few}));
  }
  return std::ranges::min(rows, {}, &Row::baseline_micros);
}

void product_rows(const GpuBench& gpu, const Named& grid, const Named& graph) {
  print(product_row(gpu, {"Laplacian on 4096²", laplacian(4096)}, 1, col_major, "ratio ≤ 1.05"));
  for (const Layout layout : {col_major, row_major}) {
    for (const Index columns : {8, 16, 32, 64}) {
      print(product_row(gpu, grid, columns, layout, "of copy ≥ 0.6"));
    }
  }
  print(product_row(gpu, graph, 1, col_major, "ratio ≤ 0.833"));
  print(product_row(gpu, graph, 32, row_major, "ratio ≤ 0.769"));
  print(product_row(gpu, graph, 32, col_major, "ratio ≤ 0.769"));
}

void worst_product_rows(const GpuBench& gpu, const std::vector<Named>& matrices) {
  for (const Named& of : matrices) {
    print(product_row(gpu, of, 1, col_major, "ratio ≤ 1.05"));
    std::vector<Row> rows;
    for (const Index columns : {2, 7, 8, 33, 128}) {
      for (const Layout layout : {col_major, row_major}) {
        rows.push_back(product_row(gpu, of, columns, layout, "ratio ≤ 1.05"));
      }
    }
    print(std::ranges::max(
        rows, {}, [](const Row& row) { return row.micros / row.baseline_micros.value(); }));
  }
}

void reduction_rows(const GpuBench& gpu, const Named& of) {
  const Sparse<float>& S = of.matrix;
  const Vector<float> sums = Sparse<float>(abs(S)) * ones<float>(S.cols());
  const auto squared = S % S;  // NOLINT(misc-redundant-expression): it is no remainder
  const Vector<float> squares = Sparse<float>(squared) * ones<float>(S.cols());
  Vector<float> y;
  const auto row = [&](const char* formula, const Work& work,
                       const std::function<bool()>& is_right) {
    gpu.time(
        {text('`', formula, "`, ", of.name), work, is_right, bytes_of(S, 4, 1), "of copy ≥ 0.8"});
  };
  row("sum(abs(S), per_row)", [&] { y = sum(abs(S), per_row); }, [&] { return agree(y, sums); });
  row("norm(S, per_row)", [&] { y = norm(S, per_row); }, [&] { return agree(y, sqrt(squares)); });
  row(
      "max(S % S, per_row)", [&] { y = max(squared, per_row); },
      [&] {
        return all_of(y <= squares * 1.0001F && y % sums % sums >= 0.999F * squares % squares)
            .value();
      });
}

void substitution_row(const GpuBench& gpu, const Named& of) {
  const Sparse<float> L = trimat(of.matrix, lower);
  Matrix<float> b = random_matrix(L.rows(), 1);
  Matrix<float> x;
  Matrix<float> r = b;
  VendorSparse vendor(L);
  const Scope scope{Checks::deferred};
  gpu.compare({"`solve(trimat(S, lower), b)`, " + of.name, [&] { x = solve(trimat(L, lower), b); },
               "SpSV", vendor.substitution(b, r), [&] { return agree(x, r); }, 0, as_fast,
               Rounds::few});
}

void assembly_rows(const GpuBench& gpu, const Named& grid) {
  constexpr Index nodes = 1 << 22;
  constexpr Index count = 1 << 26;
  const Vector<float> values = random_vector<float>(count);
  Sparse<float> B;
  const auto from = [&](const char* kind, const Vector<Index>& rows, const Vector<Index>& cols) {
    gpu.time({text("From 2²⁶ triplets, ", kind), [&] { B = {nodes, nodes, rows, cols, values}; },
              [&] { return agree(sum(B, per_row), sum_by(values, rows, nodes)); }, 0, "30 ms"});
  };
  from("uniform", randi(0, nodes, count), randi(0, nodes, count));
  from("power law", popular_nodes(nodes, count, 1), popular_nodes(nodes, count, 2));
  const Sparse<float>& S = grid.matrix;
  const Vector<float> x = random_vector<float>(S.cols());
  gpu.time({"`Sparse B = S + 2*eye()`, " + grid.name, [&] { B = S + 2 * eye(); },
            [&] { return agree(B * x, S * x + 2 * x); }});
  gpu.time({"`Sparse B = S*S`, " + grid.name, [&] { B = S * S; },
            [&] { return agree(B * x, S * (S * x)); }});
}

}  // namespace

void run_sparse_rows() {
  const GpuBench gpu;
  const Named grid{"Laplacian on 2048²", laplacian(2048)};
  const Named graph{"power-law graph", power_law_graph(1 << 21, 1 << 25)};
  print_heading("Sparse products");
  product_rows(gpu, grid, graph);
  print_heading("Sparse formulas and assembly");
  reduction_rows(gpu, {"Laplacian on 4096²", laplacian(4096)});
  reduction_rows(gpu, graph);
  substitution_row(gpu, grid);
  substitution_row(gpu, {"Laplacian on 128²", laplacian(128)});
  substitution_row(
      gpu, {"power-law graph", graph.matrix + diagmat(1 + sum(abs(graph.matrix), per_row))});
  assembly_rows(gpu, grid);
  print_heading("Sparse products at their worst number of columns");
  worst_product_rows(gpu, {{"Laplacian on 64²", laplacian(64)},
                           {"2²⁰ rows of 4", random_rows(1 << 20, 1 << 20, 4)},
                           {"2¹⁹ rows of 20", random_rows(1 << 19, 1 << 19, 20)},
                           {"2¹⁶ rows of 100", random_rows(1 << 16, 1 << 16, 100)},
                           {"500 rows of 5,000", random_rows(500, 1 << 18, 5000)},
                           {"3,000 rows of 9,000", random_rows(3000, 40'000, 10'000)},
                           {"a power law on 2¹⁴ nodes", power_law_graph(1 << 14, 1 << 18)},
                           {"rows of 2²⁰ down to 1", longest_first(1 << 20)}});
}

}  // namespace bench
