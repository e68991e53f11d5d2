// Work that reads a matrix once, and whole loops under `capture`.
#include "gpu_bench.hpp"

namespace bench {
namespace {

using namespace lazuli;

constexpr Index side = 8192;
constexpr const char* at_copy_speed = "0.90 of copy";

// The baseline is the same statement, with a pass for each reduction.
template <class Result, class Formula>
void line_row(const GpuBench& gpu, const std::string& work, const Formula& formula, double bytes,
              const char* target) {
  Result ours;
  Result theirs;
  const double roundings = sizeof(typename Result::value_type) == 2 ? 1e4 : 1000;
  gpu.compare({work, [&] { ours = formula; }, "`Kernels::vendor`",
               [&] {
                 const Scope scope{Kernels::vendor};
                 theirs = formula;
               },
               [&] { return agree(cast<float>(ours), cast<float>(theirs), roundings); }, bytes,
               target});
}

template <class E>
void normalising_rows(const GpuBench& gpu, const char* type) {
  for (const Index length : {32, 128, 1000, 8192, 65536}) {
    const Matrix<E> X = cast<E>(randn<float>(length, (Index{1} << 28) / Index{sizeof(E)} / length));
    const Vector<E> gain = random_vector<E>(length);
    const Vector<E> bias = random_vector<E>(length);
    const auto centred = X - each_row(mean(X, per_col));
    const auto normal = centred / each_row(sqrt(mean(centred % centred, per_col) + 1e-5));
    const double bytes = 2.0 * static_cast<double>(X.size()) * sizeof(E);
    const std::string what = text(", ", type, ", lines of ", length);
    line_row<Matrix<E>>(gpu, "`softmax`" + what, softmax(X, per_col), bytes, at_copy_speed);
    line_row<Matrix<E>>(gpu, "layer norm by hand" + what, normal % each_col(gain) + each_col(bias),
                        bytes, at_copy_speed);
  }
}

void square_rows(const GpuBench& gpu) {
  const Matrix<float> X = randn<float>(side, side);
  const Vector<float> gain = random_vector<float>(side);
  constexpr double bytes = 4.0 * side * side;
  const auto weights = exp(X - each_row(max(X, per_col)));
  line_row<Matrix<float>>(gpu, "softmax by hand, 8192²", weights / each_row(sum(weights, per_col)),
                          2 * bytes, at_copy_speed);
  line_row<Matrix<float>>(gpu, "`softmax`, 8192², across memory", softmax(X, per_row), 2 * bytes,
                          "0.62 of copy");
  line_row<Matrix<float>>(
      gpu, "layer norm by `mean` and `var`, 8192², across memory",
      (X - each_col(mean(X, per_row))) / each_col(sqrt(var(X, per_row) + 1e-5)) % each_row(gain),
      2 * bytes, "0.62 of copy");
  for (const Axis axis : {per_col, per_row}) {
    const std::string way = text(", 8192², ", axis == per_col ? "along" : "across", " memory");
    line_row<Vector<float>>(gpu, "`logsumexp`" + way, logsumexp(X, axis), bytes, at_copy_speed);
    line_row<Vector<float>>(gpu, "`var`" + way, var(X, axis), bytes, at_copy_speed);
  }
}

void two_product_rows(const GpuBench& gpu) {
  constexpr double bytes = 1 << 30;
  for (const Layout layout : {col_major, row_major}) {
    Matrix<float> X(1 << 21, 128, layout);
    X = randn<float>(X.rows(), X.cols());
    const Vector<float> w = random_vector<float>(X.cols()) / 8;
    const Vector<float> y = randu<float>(X.rows());
    line_row<Vector<float>>(
        gpu,
        text("`X.t()*(sigmoid(X*w) - y)`, 2²¹ × 128", layout == col_major ? "" : ", row-major"),
        X.t() * (sigmoid(X * w) - y), bytes, at_copy_speed);
  }
  const Matrix<float> A = random_matrix(2 * side, 2 * side);
  const Vector<float> x = random_vector<float>(A.rows());
  line_row<Vector<float>>(gpu, "`A*A.t()*x`, 16384²", A * A.t() * x, bytes, at_copy_speed);
}

// The same statements as a graph, and one by one on a copy of the state.
template <class State>
void captured_row(const GpuBench& gpu, const std::string& work, State ours, double bytes,
                  const std::string& target) {
  State theirs = ours;
  const Graph graph = capture([&] { ours.step(); });
  gpu.compare({work, graph, "the statements one by one", [&] { theirs.step(); },
               [&] { return agree(ours.x, theirs.x, 1000); }, bytes, target});
}

struct Adam {
  void step() {
    m = 0.9 * m + 0.1 * g;
    v = 0.999 * v + 0.001 * g % g;
    const Vector<float> change = m / (sqrt(v) + 1e-8);
    x -= 0.001 * change;
  }

  Vector<float> x = random_vector<float>(1 << 26);
  Vector<float> g = random_vector<float>(x.size());
  Vector<float> m = Vector<float>(x.size());
  Vector<float> v = Vector<float>(x.size());
};

// It measures half of its states.
struct Kalman {
  void step() {
    x = F * x;
    P = F * P * F.t() + Q;
    const Matrix<double> K = P * H.t() * inv(spd(H * P * H.t() + R));
    x += K * (z - H * x);
    P = (eye() - K * H) * P;
  }

  Index n;
  Matrix<double> F = 0.9 * eye() + random_matrix<double>(n, n) / (16 * n);
  Matrix<double> H = random_matrix<double>(n / 2, n);
  Matrix<double> Q = 0.01 * eye<double>(n);
  Matrix<double> R = eye<double>(n / 2);
  Matrix<double> P = eye<double>(n);
  Vector<double> x = random_vector<double>(n);
  Vector<double> z = random_vector<double>(n / 2);
};

// Three layers of a network and their updates, each with its own activation: 30 statements.
void first_capture_row() {
  constexpr Index n = 256;
  const Matrix<float> X = random_matrix(n, 4 * n);
  std::vector W(3, eval(random_matrix(n, n) / 16));
  std::vector M(3, Matrix<float>(n, n));
  std::vector b(3, Vector<float>(n));
  std::vector H(4, X);
  Scalar<float> loss;
  const auto layer = [&](std::size_t k, const auto& activation) {
    const Matrix<float> Z = W[k] * H[k] + each_col(b[k]);
    const Vector<float> centre = mean(Z, per_col);
    const Matrix<float> centred = Z - each_row(centre);
    H[k + 1] = activation(centred / each_row(stddev(Z, per_col)));
    const Matrix<float> D = activation(H[k + 1] - X) % (1 - H[k + 1] % H[k + 1]);
    loss += mean(activation(D.t()));
    const Matrix<float> G = D * H[k].t();
    M[k] = 0.9 * M[k] + activation(G) / norm(G);
    W[k] -= 0.01 * activation(M[k].t());
    b[k] -= 0.01 * sum(activation(D), per_row);
  };
  const auto [compiled, cached] = first_use_micros([&] {
    capture([&] {
      layer(0, [](const auto& Z) { return tanh(Z); });
      layer(1, [](const auto& Z) { return gelu(Z); });
      layer(2, [](const auto& Z) { return sigmoid(Z); });
    })();
  });
  print({.work = "a new capture of 30 statements",
         .micros = compiled,
         .target = "1.5 s on 16 cores"});
  print({.work = "a capture of 30 statements from the disk cache", .micros = cached});
}

}  // namespace

void run_loop_rows() {
  const GpuBench gpu;
  print_heading("Lines on chip");
  normalising_rows<float>(gpu, "float");
  normalising_rows<float16>(gpu, "float16");
  square_rows(gpu);
  two_product_rows(gpu);
  print_heading("Captured loops");
  captured_row(gpu, "a step of Adam, 2²⁶", Adam{}, 28.0 * (1 << 26), "0.92 of copy");
  for (const Index n : {4, 12, 32}) {
    captured_row(gpu, text("a Kalman step, double, ", n, " states"), Kalman{n}, 0,
                 n <= 12 ? "12 µs" : "");
  }
  first_capture_row();
}

}  // namespace bench
