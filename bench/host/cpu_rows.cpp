// The CPU back end beside the same statements in Eigen, with the same flags and threads.
#include "report/report.hpp"

#include <lazuli/lazuli.hpp>

#include <omp.h>
#include <Eigen/LU>

#include <thread>

namespace bench {
namespace {

using namespace lazuli;

// The same square matrices for both.
struct Operands {
  explicit Operands(Index order) : n(order) {}

  void compare(const char* statement, int rounds, const char* target,
               const std::function<void()>& ours, const std::function<void()>& eigen) const {
    const auto [micros, baseline] =
        in_turns(rounds, [&] { return wall_micros(ours); }, [&] { return wall_micros(eigen); });
    const std::string work = text('`', statement, "`, ", n, "², ", threads_in_words());
    require_agreement(work);
    print({work, micros, "Eigen", baseline, {}, target});
  }

  // Eigen's float sums are the less accurate.
  void require_agreement(const std::string& work) const {
    require(Eigen::Map<const Eigen::MatrixXf>(C.data(), C.rows(), C.cols())
                .isApprox(c, c.size() == 1 ? 1e-2F : 1e-5F),
            work);
  }

  Index n;
  Eigen::MatrixXf a = Eigen::MatrixXf::Random(n, n);
  Eigen::MatrixXf b = Eigen::MatrixXf::Random(n, n);
  Eigen::MatrixXf c{n, n};
  Matrix<float> A = matrix_view(a.data(), n, n);
  Matrix<float> B = matrix_view(b.data(), n, n);
  Matrix<float> C;
};

void geam_rows() {
  constexpr const char* target = "ratio ≤ 1.15";
  Operands m(2048);
  m.compare("2*A + B", 41, target, [&] { m.C = 2 * m.A + m.B; }, [&] { m.c = 2 * m.a + m.b; });
  m.compare("A.t()", 21, target, [&] { m.C = m.A.t(); }, [&] { m.c = m.a.transpose(); });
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

// Each time is that of one among a thousand in a row.
void small_rows() {
  const Scope scope{Device::cpu()};
  const auto each = [](const std::function<void()>& work) {
    return [&] {
      return wall_micros([&] {
               for (int k = 0; k < 1000; ++k) {
                 work();
               }
             }) /
             1000;
    };
  };
  for (const Index n : {4, 16, 64}) {
    Operands m(n);
    m.A += n * eye();
    m.a += static_cast<float>(n) * Eigen::MatrixXf::Identity(n, n);
    const auto row = [&](const char* statement, const std::function<void()>& ours,
                         const std::function<void()>& eigen) {
      const auto [micros, baseline] = in_turns(9, each(ours), each(eigen));
      const std::string work = text('`', statement, "`, ", n, "²");
      m.require_agreement(work);
      print({work, micros, "Eigen", baseline});
    };
    row("2*A + B", [&] { m.C = 2 * m.A + m.B; }, [&] { m.c = 2 * m.a + m.b; });
    row("A*B", [&] { m.C = m.A * m.B; }, [&] { m.c.noalias() = m.a * m.b; });
    row("solve(A, B)", [&] { m.C = solve(m.A, m.B); }, [&] { m.c = m.a.lu().solve(m.b); });
  }
}

void busy_cores_row() {
  const Scope scope{Device::cpu()};
  const Vector<float> x = randu<float>(100'000);
  Vector<float> y;
  std::vector<std::jthread> others;
  for (int k = 0; k < omp_get_num_procs(); ++k) {
    // NOLINTNEXTLINE(performance-inefficient-vector-operation): this is not timed
    others.emplace_back([](const std::stop_token& token) {
      while (!token.stop_requested()) {
      }
    });
  }
  const auto mean_on = [&](int threads) {
    constexpr int repeats = 200;
    double micros = 0;
    on_threads(threads, [&] {
      for (int k = 0; k < repeats; ++k) {
        // NOLINTNEXTLINE(misc-redundant-expression): it is a square
        micros += wall_micros([&] { y = 2 * x + x % x; }) / repeats;
      }
    });
    return micros;
  };
  const int all = omp_get_max_threads();
  const auto [micros, baseline] =
      in_turns(9, [&] { return mean_on(all); }, [&] { return mean_on(1); });
  print({"`2*x + x%x`, 100,000 elements, every core busy",
         micros,
         "1 thread",
         baseline,
         {},
         "ratio ≤ 3"});
}

}  // namespace

void run_cpu_rows() {
  print_heading("CPU back end");
  on_one_thread_and_all([] {
    geam_rows();
    pass_rows();
  });
  prime_length_row();
  busy_cores_row();
  small_rows();
}

}  // namespace bench
