// run_on <cpu|gpu> <program> [arguments]: runs the program on that device, or skips it.
#include "exit_skipped.hpp"

#ifdef LAZULI_HAS_CUDA
#include <cuda_runtime_api.h>
#endif
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

// It asks CUDA and not lazuli, whose libraries take longer to load than many tests take to run.
bool has_gpu() {
#ifdef LAZULI_HAS_CUDA
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
#else
  return false;
#endif
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    return EXIT_FAILURE;
  }
  if (std::string_view(argv[1]) == "gpu" && !has_gpu()) {
    std::puts("skipped: there is no GPU");
    return support::exit_skipped;
  }
  setenv("LAZULI_DEVICE", argv[1], 1);
  execv(argv[2], argv + 2);
  std::perror(argv[2]);
  return EXIT_FAILURE;
}
