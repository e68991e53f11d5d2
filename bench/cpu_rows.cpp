// The CPU back end beside the same statements in Eigen, with the same flags and threads.
#include "report.hpp"

#include <lazuli/lazuli.hpp>

#include <omp.h>
#include <Eigen/Core>

namespace bench {
namespace {

using namespace lazuli;

void run_with_threads(int threads) {
  constexpr Index n = 2048;
  omp_set_num_threads(threads);
  const Eigen::MatrixXf a = Eigen::MatrixXf::Random(n, n);
  const Eigen::MatrixXf b = Eigen::MatrixXf::Random(n, n);
  Eigen::MatrixXf c(n, n);
  const Matrix<float> A = matrix_view(a.data(), n, n);
  const Matrix<float> B = matrix_view(b.data(), n, n);
  Matrix<float> C;

  const auto compare = [&](const char* statement, int rounds, const auto& ours, const auto& eigen) {
    const auto [micros, baseline] =
        in_turns(rounds, [&] { return wall_micros(ours); }, [&] { return wall_micros(eigen); });
    const std::string work =
        text('`', statement, "`, 2048², ", threads, threads == 1 ? " thread" : " threads");
    require(Eigen::Map<const Eigen::MatrixXf>(C.data(), n, n).isApprox(c), work);
    print({work, micros, "Eigen", baseline, {}, "ratio ≤ 1.15"});
  };
  compare("2*A + B", 41, [&] { C = 2 * A + B; }, [&] { c = 2 * a + b; });
  compare("A.t()", 21, [&] { C = A.t(); }, [&] { c = a.transpose(); });
  compare("A*B", 7, [&] { C = A * B; }, [&] { c.noalias() = a * b; });
}

}  // namespace

void run_cpu_rows() {
  print_heading("CPU back end");
  const int all = omp_get_max_threads();
  run_with_threads(1);
  if (all > 1) {
    run_with_threads(all);
  }
}

}  // namespace bench
