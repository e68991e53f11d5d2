// Runs each kind of statement at a size worth timing, or on a Matrix Market file's matrix.
// Every result is checked against Eigen in double: products on 8 columns and the DFT on 8 bins.
#include "direct_dft.hpp"
#include "verdict.hpp"

#include <algorithm>
#include <chrono>
#include <iomanip>

using namespace lazuli;

namespace {

using Eigen::MatrixXcd;

// The median of several runs, once the kernels are compiled.
template <class Statement>
double seconds_for(const Statement& statement) {
  const auto time = [&](int repeats) {
    synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < repeats; ++k) {
      statement();
    }
    synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
           repeats;
  };
  time(1);
  const int repeats = static_cast<int>(std::clamp(0.005 / time(1), 1.0, 100.0));
  std::array<double, 5> times{};
  std::ranges::generate(times, [&] { return time(repeats); });
  std::ranges::sort(times);
  return times[times.size() / 2];
}

class Demo {
 public:
  Demo() {
    const Vector<float> from(default_device().is_gpu() ? 1 << 28 : 1 << 25);
    Vector<float> to;
    copy_rate_ = 8 * static_cast<double>(from.size()) / seconds_for([&] { to = from; });
    std::cout << std::setprecision(4) << "device: " << default_device() << ", which copies at "
              << copy_rate_ / 1e9 << " GB/s\n";
  }

  template <Element T>
  int run(const Matrix<T>& A) {
    using Real = decltype(std::real(T{}));
    tolerance_ = 100 * std::numeric_limits<Real>::epsilon();
    std::cout << "A: " << A.rows() << "×" << A.cols() << ", " << sizeof(T) << " bytes an element\n";
    const MatrixXcd a = to_reference(A);
    const Matrix<T> B = A / 3 - 1;
    const Index sample = std::min<Index>(A.rows(), 8);
    Matrix<T> C;

    time("C = 2*A + B", C, 2 * A + B);
    verdict_.check("C", C, 2 * a + to_reference(B), tolerance_);

    time("C = A.t()", C, A.t());
    verdict_.check("C", C, a.transpose());

    time("C = A*B.t()", C, A * B.t());
    verdict_.check("C", C.block(0, 0, C.rows(), sample),
                   a * to_reference(B.block(0, 0, sample, B.cols()).t()), tolerance_);

    packed_product(A, a);
    transform(A, a);
    return verdict_.exit_code();
  }

 private:
  template <class D, class E>
  void time(const char* statement, D& destination, const E& e) {
    const Plan plan = explain(destination, e);
    const double seconds = seconds_for([&] { destination = e; });
    std::cout << '\n'
              << statement << '\n'
              << plan << std::fixed << std::setprecision(1) << seconds * 1e6 << " µs, "
              << 100 * static_cast<double>(plan.bytes()) / seconds / copy_rate_
              << "% of copy bandwidth, " << static_cast<double>(plan.flops()) / seconds / 1e9
              << " GFLOP/s\n"
              << std::defaultfloat << std::setprecision(2);
  }

  // On the upper triangle of A's leading square.
  template <Element T>
  void packed_product(const Matrix<T>& A, const MatrixXcd& a) {
    const Index n = std::min(A.rows(), A.cols());
    const Vector<T> Ap = pack(A.block(0, 0, n, n), upper);
    const Vector<T> x = A.col(0).segment(0, n) + 1;
    Vector<T> y = x;
    time("y = 2*spmat(Ap, upper)*x + 0.5*y", y, 2 * spmat(Ap, upper) * x + 0.5 * y);

    y = x;
    y = 2 * spmat(Ap, upper) * x + 0.5 * y;
    const Eigen::VectorXcd v = to_reference(x);
    const auto square = a.topLeftCorner(n, n);
    const Eigen::VectorXcd product = square.triangularView<Eigen::Upper>() * v +
                                     square.triangularView<Eigen::StrictlyUpper>().transpose() * v;
    verdict_.check("y", y, 2 * product + 0.5 * v, tolerance_);
  }

  // On A's columns, end to end.
  template <Element T>
  void transform(const Matrix<T>& A, const MatrixXcd& a) {
    const Index n = std::min<Index>(A.size(), 1 << 24);
    using Complex = typename decltype(dft(A.col(0)))::value_type;
    const Vector<Complex> x = vector_view(A.data(), n);
    Vector<Complex> X;
    time("X = dft(x)", X, dft(x));

    // A few bins may all be near 0, so the error is taken relative to the size of a typical one.
    const Index count = std::min<Index>(n, 8);
    const Index first = (n - count) / 3;
    const Eigen::VectorXcd signal = a.reshaped().head(n);
    const MatrixXcd error =
        to_reference(X.segment(first, count)) - DirectDft(signal).bins(first, count);
    const double worst = error.isZero(0) ? 0 : error.cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
    verdict_.check("X", worst == 0 ? 0 : worst / signal.stableNorm(), tolerance_);
  }

  double copy_rate_;
  double tolerance_ = 0;
  Verdict verdict_;
};

int run_on_random_matrix() {
  const Index n = default_device().is_gpu() ? 8192 : 1024;
  const Eigen::MatrixXf random = Eigen::MatrixXf::Random(n, n);
  return Demo().run(matrix_view(random.data(), n, n).to(default_device()));
}

int run_on_file(const char* path) {
  const auto Z = load<Matrix<std::complex<double>>>(path);
  const MatrixXcd z = to_reference(Z);
  if (z.size() == 0 || !z.allFinite()) {
    std::cerr << path << ": the demo needs a matrix with elements, all of them finite\n";
    return EXIT_FAILURE;
  }
  if (!z.imag().isZero(0)) {
    return Demo().run(Z);
  }
  const Eigen::MatrixXd real = z.real();
  return Demo().run(matrix_view(real.data(), real.rows(), real.cols()).to(default_device()));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2) {
    std::cerr << "usage: demo [file.mtx]\n";
    return EXIT_FAILURE;
  }
  return argc == 2 ? run_on_file(argv[1]) : run_on_random_matrix();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
