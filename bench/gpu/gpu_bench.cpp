#include "gpu_bench.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace bench {
namespace {

using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

// For each of `repeats` runs, queued back to back. Short work is then bound by the host.
double event_micros(const Work& work, int repeats) {
  const Event start = make_event();
  const Event stop = make_event();
  check(cudaEventRecord(start.get()));
  for (int k = 0; k < repeats; ++k) {
    work();
  }
  check(cudaEventRecord(stop.get()));
  check(cudaEventSynchronize(stop.get()));
  float millis = 0;
  check(cudaEventElapsedTime(&millis, start.get(), stop.get()));
  return 1e3 * millis / repeats;
}

std::pair<double, double> time_both(const Work& ours, const Work& theirs, Rounds rounds) {
  double longest = 0;
  const auto timer = [&](const Work& work) {
    const double once = event_micros(work, 1);
    longest = std::max(longest, once);
    const int repeats = static_cast<int>(std::clamp(3000 / once, 1.0, 200.0));
    return [&work, repeats] { return event_micros(work, repeats); };
  };
  const auto our_timer = timer(ours);
  const auto their_timer = timer(theirs);
  return in_turns(static_cast<int>(longest > 1e5 ? Rounds::few : rounds), our_timer, their_timer);
}

}  // namespace

GpuBench::GpuBench() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  blas_.reset(handle);

  constexpr std::size_t bytes = 1 << 30;
  const auto from = random_vector<float>(bytes / 4);
  lazuli::Vector<float> to(from.size());
  const Work copy = [&] {
    check(cudaMemcpyAsync(to.data(), from.data(), bytes, cudaMemcpyDeviceToDevice));
  };
  copy_bytes_per_micro_ = 2.0 * bytes / time_both(copy, copy, Rounds::many).first;

  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, from.device().index()));
  name_machine(text(properties.name, ", CUDA ", CUDART_VERSION / 1000, '.',
                    CUDART_VERSION % 1000 / 10, ". A 1 GiB copy moves ",
                    static_cast<int>(copy_bytes_per_micro_ / 1e3), " GB/s."));
}

void GpuBench::geam(cublasOperation_t op, const float& alpha, const View& A, const float& beta,
                    const View& B, const lazuli::MatrixView<float>& R) const {
  check(cublasSgeam_64(blas(), op, N, R.rows(), R.cols(), &alpha, A.data(), A.ld(), &beta, B.data(),
                       B.ld(), R.data(), R.ld()));
}

Row GpuBench::measure(const Comparison& comparison) const {
  comparison.ours();
  comparison.theirs();
  require(comparison.results_agree(), comparison.work);
  const auto [micros, baseline] = time_both(comparison.ours, comparison.theirs, comparison.rounds);
  const auto of_copy = comparison.bytes > 0
                           ? std::optional(comparison.bytes / micros / copy_bytes_per_micro_)
                           : std::nullopt;
  return {comparison.work, micros, comparison.baseline, baseline, of_copy, comparison.target};
}

void GpuBench::time(const Timing& timing) const {
  Row row =
      measure({timing.work, timing.ours, "", [] {}, timing.is_right, timing.bytes, timing.target});
  row.baseline_micros.reset();
  print(row);
}

std::pair<double, double> first_use_micros(const Work& statement) {
  std::string directory = std::filesystem::temp_directory_path() / "lazuli-bench-XXXXXX";
  require(mkdtemp(directory.data()) != nullptr, "a folder for the kernel cache");
  setenv("LAZULI_CACHE_DIR", directory.c_str(), 1);
  const auto first_run = [&] {
    lazuli::release_caches();
    return wall_micros([&] {
      statement();
      lazuli::synchronize();
    });
  };
  const auto from_nothing = [&] {
    std::filesystem::remove_all(directory);
    return first_run();
  };
  const std::pair<double, double> micros = in_turns(5, from_nothing, first_run);
  std::filesystem::remove_all(directory);
  unsetenv("LAZULI_CACHE_DIR");
  return micros;
}

}  // namespace bench
