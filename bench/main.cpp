#include "report.hpp"

#include <lazuli/core/device.hpp>

#include <iostream>
#include <map>

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)()> groups{
#ifdef LAZULI_HAS_CUDA
      {"gpu", bench::run_gpu_rows},
#endif
      {"cpu", bench::run_cpu_rows},
      {"compile", bench::run_compile_rows}};

  std::vector<std::string> chosen(argv + 1, argv + argc);
  if (chosen.empty()) {
    chosen = {"gpu", "cpu", "compile"};
  }
  for (const std::string& name : chosen) {
    if (name == "gpu" && lazuli::gpu_count() == 0) {
      std::cout << "The GPU rows are skipped: there is no GPU.\n";
    } else if (groups.contains(name)) {
      groups.at(name)();
    } else {
      throw std::invalid_argument("usage: lazuli_bench [gpu] [cpu] [compile]");
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
