// Arrays, streams and graphs that are made before main, or destroyed after it. It prints nothing
// unless something goes wrong.
#include <lazuli/lazuli.hpp>

#include <cstdlib>
#include <thread>

using namespace lazuli;

namespace {

// Made before anything of lazuli's, so it is destroyed last.
std::unique_ptr<Matrix<float>> latest;

// NOLINTBEGIN(cert-err58-cpp,bugprone-throwing-static-initialization): this is what is tested
const Matrix<float> global = 2 * eye<float>(40);
const Sparse<float> sparse(40, 40, {0}, {0}, {1});
const Stream stream;
Vector<float> counter(40);
const Graph step = capture([] { counter += sparse * global.col(0); });
// NOLINTEND(cert-err58-cpp,bugprone-throwing-static-initialization)

float use_locals() {
  static const Cholesky<float> factors = chol(global);
  thread_local Vector<std::complex<float>> spectrum;
  const Scope scope{stream};
  spectrum = dft(factors.solve(ones<float>(40)));
  return abs(spectrum).at(0);
}

}  // namespace

int main() {
  latest = std::make_unique<Matrix<float>>(global * global);
  step();
  float elsewhere = 0;
  std::thread([&] { elsewhere = use_locals(); }).join();
  const bool is_right = std::abs(use_locals() - 20) < 1e-4F && std::abs(elsewhere - 20) < 1e-4F &&
                        counter.at(0) == 2 && latest->at(1, 1) == 4;
  // Still queued when the process ends.
  *latest = tanh(*latest * global);
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
