// The processor, and the threads of lazuli and of the BLAS.
#include "report.hpp"

#include <omp.h>

#include <fstream>

// These are null under another BLAS, which follows OpenMP's count.
extern "C" [[gnu::weak]] void openblas_set_num_threads(int threads);
extern "C" [[gnu::weak]] char* openblas_get_config();
extern "C" [[gnu::weak]] char* openblas_get_corename();

namespace bench {

std::string host_in_words() {
  std::ifstream processors("/proc/cpuinfo");
  std::string line;
  while (std::getline(processors, line) && !line.starts_with("model name")) {
  }
  const std::string model = line.empty() ? "unknown" : line.substr(line.find(':') + 2);
  std::string words = text("Processor: ", model, ", ", omp_get_num_procs(),
                           " cores. Compiler: " LAZULI_COMPILER ".");
  if (openblas_get_config != nullptr) {
    const std::string_view config = openblas_get_config();
    words += text(' ', config.substr(0, config.find(' ', config.find(' ') + 1)), ", with its ",
                  openblas_get_corename(), " kernels.");
  }
  return words;
}

void on_threads(int threads, const std::function<void()>& work) {
  const auto set = [](int count) {
    omp_set_num_threads(count);
    if (openblas_set_num_threads != nullptr) {
      openblas_set_num_threads(count);
    }
  };
  const int before = omp_get_max_threads();
  set(threads);
  work();
  set(before);
}

void on_one_thread_and_all(const std::function<void()>& work) {
  on_threads(1, work);
  if (omp_get_max_threads() > 1) {
    work();
  }
}

std::string threads_in_words() {
  const int threads = omp_get_max_threads();
  return text(threads, threads == 1 ? " thread" : " threads");
}

}  // namespace bench
