// Gradients, beside the formulas that one derives by hand, and beside PyTorch.
#include "gpu_bench.hpp"
#include "python.hpp"

namespace bench {
namespace {

using namespace lazuli;

template <class Array>
void by_hand_row(const GpuBench& gpu, const std::string& work, const Expression auto& loss,
                 const Array& x, const Expression auto& by_hand, double bytes = 0) {
  Array ours;
  Array theirs;
  gpu.compare({work, [&] { ours = grad(loss, x); }, "by hand", [&] { theirs = by_hand; },
               [&] { return agree(ours, theirs, 1000); }, bytes, "ratio ≤ 1.1"});
}

void regression_rows(const GpuBench& gpu, Index n, Index d, Layout layout) {
  Matrix<float> X(n, d, layout);
  X = randn<float>(n, d) / std::sqrt(d);
  const Vector<float> w = random_vector<float>(d);
  const Vector<float> y = randu<float>(n) < 0.5;
  const std::string of_X = text(", ", n, "×", d, layout == row_major ? " row-major" : "");
  const auto bytes = static_cast<double>(4 * n * d);
  const auto z = X * w;
  by_hand_row(gpu, "Logistic loss" + of_X, sum(log1p(exp(z)) - y % z), w, X.t() * (sigmoid(z) - y),
              bytes);
  by_hand_row(gpu, "Poisson loss" + of_X, sum(exp(z) - y % z), w, X.t() * (exp(z) - y), bytes);
  by_hand_row(gpu, "Ridge regression" + of_X, sum(pow(z - y, 2)) + 0.1 * dot(w, w), w,
              2 * X.t() * (z - y) + 0.2 * w, bytes);
}

void factorisation_row(const GpuBench& gpu, Index n, Index rank) {
  const Matrix<float> V = random_matrix(n, n);
  const Matrix<float> W = random_matrix(n, rank);
  const Matrix<float> H = random_matrix(rank, n);
  by_hand_row(gpu, text("`norm(V - W*H)` by `W`, ", n, "² of rank ", rank), norm(V - W * H), W,
              (W * H - V) * H.t() / norm(V - W * H));
}

void print_beside(const GpuBench& gpu, const Timing& timing, const char* peer,
                  std::optional<double> micros) {
  Row row = gpu.measure({timing.work, timing.ours, peer, [] {}, timing.is_right, 0, timing.target});
  row.baseline_micros = micros;
  print(row);
}

void gaussian_process_row(const GpuBench& gpu, Index n, std::optional<double> in_pytorch) {
  const Matrix<float> X = randu<float>(n, 8);
  const Vector<float> y = sin(sum(X, per_row));
  const std::array parameters{Scalar<float>(1), Scalar<float>(2), Scalar<float>(0.5)};
  const auto& [height, sharpness, noise] = parameters;
  const auto K = spd(height * exp(-sharpness * sqdist(X, X)) + noise * eye());
  const auto likelihood = -0.5 * (dot(y, solve(K, y)) + logdet(K));
  Scalar<float> value;
  std::array<Scalar<float>, 3> slopes;
  const Work work = [&] {
    fuse(assign(value, likelihood), assign(slopes[0], grad(likelihood, parameters[0])),
         assign(slopes[1], grad(likelihood, parameters[1])),
         assign(slopes[2], grad(likelihood, parameters[2])));
  };
  // K is proportional to the height and the noise together.
  const auto is_right = [&] {
    return agree(parameters[0] * slopes[0] + parameters[2] * slopes[2],
                 0.5 * (dot(y, solve(K, y)) - n), 1e4);
  };
  print_beside(gpu,
               {text("A Gaussian process's likelihood and its gradient, ", n, " points"), work,
                is_right, 0, "ratio ≤ 0.667"},
               "PyTorch", in_pytorch);
}

template <class Array>
struct Adam {
  Array weights;
  Array mean = 0 * weights;
  Array square = 0 * weights;

  void descend(const Array& g, const Scalar<float>& rate) {
    mean = 0.9 * mean + 0.1 * g;
    square = 0.999 * square + 0.001 * g % g;
    weights -= rate * mean / (sqrt(square) + 1e-8);
  }
};

void training_row(const GpuBench& gpu, Index n, const char* target,
                  std::optional<double> in_pytorch) {
  const Matrix<float> X = randn<float>(n, n);
  const Matrix<float> Y = randn<float>(n, n);
  const auto layer = [&] { return Adam<Matrix<float>>{randn<float>(n, n) / std::sqrt(n)}; };
  const auto bias = [&] { return Adam<Vector<float>>{randn<float>(n) / std::sqrt(n)}; };
  auto W1 = layer();
  auto W2 = layer();
  auto b1 = bias();
  auto b2 = bias();
  const auto H = tanh(W1.weights * X + each_col(b1.weights));
  const auto loss = mean(pow(W2.weights * H + each_col(b2.weights) - Y, 2));
  Scalar<float> steps(0);
  const Graph step = capture([&] {
    steps += 1;
    const Scalar<float> rate = 1e-4 * sqrt(1 - pow(0.999, steps)) / (1 - pow(0.9, steps));
    const Matrix<float> G2 = grad(loss, W2.weights);
    const Vector<float> g2 = grad(loss, b2.weights);
    const Matrix<float> G1 = grad(loss, W1.weights);
    const Vector<float> g1 = grad(loss, b1.weights);
    W1.descend(G1, rate);
    W2.descend(G2, rate);
    b1.descend(g1, rate);
    b2.descend(g2, rate);
  });
  const float before = loss.value();
  print_beside(gpu,
               {text("A captured step of Adam on two layers, width and batch ", n), step,
                [&] { return loss.value() < before; }, 0, target},
               "torch.compile", in_pytorch);
}

}  // namespace

void run_gradient_rows() {
  const auto in_pytorch = printed_by("torch_gradients.py", 3);
  const GpuBench gpu;
  print_heading("Gradients");
  regression_rows(gpu, 1 << 20, 256, row_major);
  regression_rows(gpu, 1 << 22, 64, col_major);
  factorisation_row(gpu, 8192, 64);
  factorisation_row(gpu, 4096, 1024);
  gaussian_process_row(gpu, 8192, in_pytorch[0]);
  training_row(gpu, 4096, "ratio ≤ 0.833", in_pytorch[1]);
  training_row(gpu, 256, "ratio ≤ 0.667", in_pytorch[2]);
}

}  // namespace bench
