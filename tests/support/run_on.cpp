// run_on <cpu|gpu> <program> [arguments]: runs the program on that device, or skips it.
#include "exit_skipped.hpp"

#include <lazuli/core/devices/device.hpp>

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

int main(int argc, char** argv) {
  if (argc < 3) {
    return EXIT_FAILURE;
  }
  if (std::string_view(argv[1]) == "gpu" && lazuli::gpu_count() == 0) {
    std::puts("skipped: there is no GPU");
    return support::exit_skipped;
  }
  setenv("LAZULI_DEVICE", argv[1], 1);
  execv(argv[2], argv + 2);
  std::perror(argv[2]);
  return EXIT_FAILURE;
}
