// Each algebraic rewrite beside the plain lowering. Either a copy of an operand hides the pattern,
// or the intermediate results go to arrays that already exist.
#include "gpu_bench.hpp"

#include <algorithm>
#include <map>

namespace bench {
namespace {

using namespace lazuli;

template <class Real>
struct Operands {
  Index m;
  Index k;
  Matrix<Real> A = randu<Real>(m, k);
  Matrix<Real> B = randu<Real>(m, k);
  Matrix<Real> A2 = A;
  Matrix<Real> B2 = B;
  Matrix<Real> S = randu<Real>(m, m) + m * eye();
  Vector<Real> x = randu<Real>(m);
};

void large_rows(const GpuBench& gpu) {
  constexpr int n = 8192;
  const Operands<float> operands{n, n};
  const auto& [m, k, A, B, A2, B2, S, x] = operands;
  const auto part = [&](const char* name, const auto& of_product) {
    const auto product = operands.A * operands.B;
    auto ours = eval(of_product(product));
    auto theirs = ours;
    gpu.compare({text('`', name, '`'), [&] { ours = of_product(product); },
                 "the product formed by cuBLAS",
                 [&] {
                   const Scope scope{Kernels::vendor};
                   theirs = of_product(eval(product));
                 },
                 [&] { return agree(ours, theirs); }, 8.0 * n * n, "ratio ≤ 0.01"});
  };
  part("A*B*x", [&](const auto& product) { return product * operands.x; });
  part("trace(A*B)", [](const auto& product) { return trace(product); });
  part("(A*B).diag()", [](const auto& product) { return product.diag(); });

  const auto halved = [&](const char* name, const auto& formula, const auto& plain) {
    Matrix<float> ours;
    Matrix<float> theirs;
    gpu.compare({text('`', name, '`'), [&] { ours = formula; }, "plain gemms",
                 [&] { theirs = plain; }, [&] { return agree(ours, theirs); }, 0, "ratio ≤ 0.526"});
  };
  halved("A*A.t()", A * A.t(), A * A2.t());
  halved("A*B.t() + B*A.t()", A * B.t() + B * A.t(), A * B.t() + B2 * A2.t());
  halved("A*B + A*B", A * B + A * B, A * B + A2 * B2);
  halved("trimat(A, lower)*B", trimat(A, lower) * B, eval(trimat(A, lower)) * B);
}

// Keeps, for each statement, the shape that comes closest to the limit or passes it furthest.
class Sweep {
 public:
  explicit Sweep(const GpuBench& gpu) : gpu_(gpu) {}

  template <class Real>
  void add(const Operands<Real>& operands) {
    case_ = text(std::same_as<Real, float> ? "float, " : "double, ", operands.m, "×", operands.k);
    add_orders(operands);
    add_repeats(operands);
    add_parts(operands);
    add_structures(operands);
  }

  void print_worst() const {
    for (const auto& [name, row] : worst_) {
      print(row);
    }
  }

 private:
  static double share_of_limit(const Row& row) {
    return row.micros / (1.05 * row.baseline_micros.value() + 2);
  }

  template <class E, class Plain>
  void compare(const char* name, const E& formula, const Plain& plain) {
    auto ours = eval(formula);
    auto theirs = ours;
    const Row row = gpu_.measure({text('`', name, "`, ", case_), [&] { ours = formula; }, "plain",
                                  [&] { plain(theirs); }, [&] { return agree(ours, theirs, 1000); },
                                  0, "1.05× + 2 µs"});
    Row& worst = worst_.try_emplace(name, row).first->second;
    worst = std::max(worst, row, [](const Row& a, const Row& b) {
      return share_of_limit(a) < share_of_limit(b);
    });
  }

  template <class E>
  void compare_with_written_order(const char* name, const E& formula) {
    compare(name, formula, [&](auto& result) {
      const Scope pinned{Order::as_written};
      result = formula;
    });
  }

  template <class Real>
  void add_orders(const Operands<Real>& o) {
    compare_with_written_order("A*B.t()*x", o.A * o.B.t() * o.x);
    compare_with_written_order("A*B.t()*A2", o.A * o.B.t() * o.A2);
    compare_with_written_order("(eye() + A*B.t())*S", (eye() + o.A * o.B.t()) * o.S);
    compare_with_written_order("(S + A*B.t())*x", (o.S + o.A * o.B.t()) * o.x);
    Matrix<Real> formed;
    compare("inv(S)*A", inv(o.S) * o.A, [&](auto& C) {
      formed = inv(o.S);
      C = formed * o.A;
    });
    compare("A*B.t() + B*A2.t()", o.A * o.B.t() + o.B * o.A2.t(), [&](auto& C) {
      formed = o.A * o.B.t();
      C = o.B * o.A2.t();
      C += formed;
    });
  }

  template <class Real>
  void add_repeats(const Operands<Real>& o) {
    const auto beside = [&](const char* name, const auto& formula, const auto& plain) {
      compare(name, formula, [&](auto& C) { C = plain; });
    };
    const auto product = o.A * o.B.t();
    beside("A*A.t()", o.A * o.A.t(), o.A * o.A2.t());
    beside("S + A*A.t()", o.S + o.A * o.A.t(), o.S + o.A * o.A2.t());
    beside("A*B.t() + B*A.t()", product + o.B * o.A.t(), product + o.B2 * o.A2.t());
    beside("A*B.t() + A*B.t()", product + product, product + o.A2 * o.B2.t());
  }

  template <class Real>
  void add_parts(const Operands<Real>& o) {
    Matrix<Real> formed;
    const auto part = [&](const char* name, const auto& of) {
      compare(name, of(o.A * o.B.t()), [&](auto& result) {
        formed = o.A * o.B.t();
        result = of(formed);
      });
    };
    part("trace(A*B.t())", [](const auto& C) { return trace(C); });
    part("(A*B.t()).diag()", [](const auto& C) { return C.diag(); });
    part("(A*B.t()).row(1)", [](const auto& C) { return C.row(1); });
    part("(A*B.t()).col(1)", [](const auto& C) { return C.col(1); });
    part("(A*B.t()).block(1, 1, m/2, m/2)",
         [&](const auto& C) { return C.block(1, 1, o.m / 2, o.m / 2); });
  }

  template <class Real>
  void add_structures(const Operands<Real>& o) {
    Matrix<Real> formed;
    const auto times_a = [&](const char* name, const auto& structured) {
      compare(name, structured * o.A, [&](auto& C) {
        formed = structured;
        C = formed * o.A;
      });
    };
    times_a("diagmat(x)*A", diagmat(o.x));
    times_a("trimat(S, lower)*A", trimat(o.S, lower));
    times_a("symmat(S, lower)*A", symmat(o.S, lower));
  }

  const GpuBench& gpu_;
  std::string case_;
  std::map<std::string, Row> worst_;
};

}  // namespace

void run_rewrite_rows() {
  const GpuBench gpu;
  print_heading("Rewrites at 8192²");
  large_rows(gpu);

  constexpr std::array<std::pair<Index, Index>, 16> shapes{{{4, 4},
                                                            {32, 32},
                                                            {200, 200},
                                                            {512, 512},
                                                            {1024, 1024},
                                                            {2048, 2048},
                                                            {4096, 4096},  // square
                                                            {512, 8},
                                                            {4096, 16},
                                                            {3000, 256},
                                                            {4096, 1024},  // tall
                                                            {8, 512},
                                                            {32, 4096},
                                                            {16, 1 << 18},
                                                            {256, 16384},
                                                            {1024, 4096}}};  // wide
  print_heading("Each rewrite at its worst shape of A");
  Sweep sweep(gpu);
  for (const auto& [m, k] : shapes) {
    sweep.add(Operands<float>{m, k});
    sweep.add(Operands<double>{m, k});
  }
  sweep.print_worst();
}

}  // namespace bench
