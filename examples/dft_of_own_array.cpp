// The DFT of a program's own array of {real, imag} floats, read where it lies.
#include "direct_dft.hpp"
#include "verdict.hpp"

#ifdef LAZULI_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#include <algorithm>
#include <memory>
#include <span>

using namespace lazuli;

namespace {

struct Sample {
  float real;
  float imag;
};

// Managed memory where there is a GPU, so that the host and the device both reach it.
std::shared_ptr<void> allocate(std::size_t bytes) {
#ifdef LAZULI_HAS_CUDA
  if (default_device().is_gpu()) {
    void* managed = nullptr;
    if (cudaMallocManaged(&managed, bytes) != cudaSuccess) {
      throw std::bad_alloc();
    }
    return {managed, cudaFree};
  }
#endif
  return {std::malloc(bytes), std::free};
}

}  // namespace

int main() {
  constexpr Index n = 8192;
  const auto memory = allocate(n * sizeof(Sample));
  const std::span samples(static_cast<Sample*>(memory.get()), n);
  const Eigen::VectorXcf signal = Eigen::VectorXcf::Random(n);
  std::ranges::transform(signal, samples.begin(),
                         [](auto z) { return Sample{z.real(), z.imag()}; });

  // A Sample is laid out like a std::complex<float>.
  const auto x = vector_view(reinterpret_cast<std::complex<float>*>(samples.data()), n);
  const Vector<std::complex<float>> X = dft(x);
  std::cout << "dft of " << n << " points on " << X.device() << ", X[1] = " << X.at(1) << '\n';

  Verdict verdict;
  const DirectDft direct(signal.cast<std::complex<double>>());
  verdict.check("dft(x)", X, direct.bins(0, n), 1e-6);

  x.fill({1, 2});
  synchronize();  // before the host looks at memory that the device writes
  const Eigen::VectorXcd filled = Eigen::VectorXcd::NullaryExpr(
      n, [&](Index k) { return std::complex<double>(samples[k].real, samples[k].imag); });
  verdict.check("x.fill({1, 2})", relative_error(filled, Eigen::VectorXcd::Constant(n, {1, 2})), 0);
  return verdict.exit_code();
}
