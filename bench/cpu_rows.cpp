// The CPU back end beside the same statements in Eigen, with the same flags and threads.
#include "report.hpp"

#include <lazuli/lazuli.hpp>

#include <omp.h>
#include <Eigen/Core>

namespace bench {
namespace {

using namespace lazuli;

// The same square matrices for both.
struct Operands {
  explicit Operands(Index order) : n(order) {}

  void compare(const char* statement, int rounds, const char* target,
               const std::function<void()>& ours, const std::function<void()>& eigen) const {
    const int threads = omp_get_max_threads();
    const auto [micros, baseline] =
        in_turns(rounds, [&] { return wall_micros(ours); }, [&] { return wall_micros(eigen); });
    const std::string work =
        text('`', statement, "`, ", n, "², ", threads, threads == 1 ? " thread" : " threads");
    // Eigen's float sums are the less accurate.
    require(Eigen::Map<const Eigen::MatrixXf>(C.data(), C.rows(), C.cols())
                .isApprox(c, c.size() == 1 ? 1e-2F : 1e-5F),
            work);
    print({work, micros, "Eigen", baseline, {}, target});
  }

  Index n;
  Eigen::MatrixXf a = Eigen::MatrixXf::Random(n, n);
  Eigen::MatrixXf b = Eigen::MatrixXf::Random(n, n);
  Eigen::MatrixXf c{n, n};
  Matrix<float> A = matrix_view(a.data(), n, n);
  Matrix<float> B = matrix_view(b.data(), n, n);
  Matrix<float> C;
};

void blas_rows() {
  constexpr const char* target = "ratio ≤ 1.15";
  Operands m(2048);
  m.compare("2*A + B", 41, target, [&] { m.C = 2 * m.A + m.B; }, [&] { m.c = 2 * m.a + m.b; });
  m.compare("A.t()", 21, target, [&] { m.C = m.A.t(); }, [&] { m.c = m.a.transpose(); });
  m.compare("A*B", 7, target, [&] { m.C = m.A * m.B; }, [&] { m.c.noalias() = m.a * m.b; });
}

void pass_rows() {
  const char* target = omp_get_max_threads() == 1 ? "ratio ≤ 1.25" : "ratio < 1";
  Operands m(4096);
  const Operands more(m.n);
  const Eigen::VectorXf v = Eigen::VectorXf::Random(m.n);
  const auto x = vector_view(v.data(), m.n);
  m.compare(
      "2*A + B.t() - D%E", 7, target, [&] { m.C = 2 * m.A + m.B.t() - more.A % more.B; },
      [&] { m.c = 2 * m.a + m.b.transpose() - more.a.cwiseProduct(more.b); });
  m.compare(
      "tanh(A + each_row(b))", 15, target, [&] { m.C = tanh(m.A + each_row(x)); },
      [&] { m.c = (m.a.rowwise() + v.transpose()).array().tanh(); });
  m.compare(
      "(A + B)*x", 15, target, [&] { m.C = (m.A + m.B) * x; },
      [&] { m.c.noalias() = (m.a + m.b) * v; });
  Scalar<float> s;
  m.compare(
      "norm(A - B)", 31, target,
      [&] {
        s = norm(m.A - m.B);
        m.C = reshape(s, 1, 1);
      },
      [&] { m.c.setConstant(1, 1, (m.a - m.b).norm()); });
}

void prime_length_row() {
  const Scope scope{Device::cpu()};
  const Vector<std::complex<float>> x = randn<std::complex<float>>(16384);
  const auto prime = x.segment(0, 16381);
  Vector<std::complex<float>> X = dft(prime);
  Vector<std::complex<float>> R = dft(x);
  const std::string work = "`dft`, 16381 points";
  require((norm(idft(X) - prime) < 1e-5F * norm(prime)).value(), work);
  const auto [micros, baseline] = in_turns(
      41, [&] { return wall_micros([&] { X = dft(prime); }); },
      [&] { return wall_micros([&] { R = dft(x); }); });
  print({work, micros, "16384 points", baseline, {}, "ratio ≤ 12"});
}

void run_with_threads(int threads) {
  omp_set_num_threads(threads);
  blas_rows();
  pass_rows();
}

}  // namespace

void run_cpu_rows() {
  print_heading("CPU back end");
  const int all = omp_get_max_threads();
  run_with_threads(1);
  if (all > 1) {
    run_with_threads(all);
  }
  prime_length_row();
}

}  // namespace bench
