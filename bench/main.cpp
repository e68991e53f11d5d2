#include "report.hpp"

#include <lazuli/core/settings.hpp>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>

int main(int argc, char** argv) try {
  // NVRTC would find the kernels that are timed as new in the driver's cache.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  using Groups = std::map<std::string, void (*)()>;
  const Groups on_host{{"cpu", bench::run_cpu_rows},
                       {"files", bench::run_file_rows},
                       {"compile", bench::run_compile_rows}};
  const Groups on_gpu{
#ifdef LAZULI_HAS_CUDA
      {"gpu", bench::run_gpu_rows},
      {"products", bench::run_product_rows},
      {"rewrites", bench::run_rewrite_rows},
      {"solvers", bench::run_solver_rows},
      {"structure", bench::run_structure_rows},
      {"transforms", bench::run_transform_rows},
#endif
  };

  const std::vector<std::string> all{"gpu",        "products", "rewrites", "solvers", "structure",
                                     "transforms", "cpu",      "files",    "compile"};
  for (const std::string& name : argc > 1 ? std::vector<std::string>(argv + 1, argv + argc) : all) {
    if (std::ranges::count(all, name) == 0) {
      throw std::invalid_argument(
          "usage: lazuli_bench [gpu] [products] [rewrites] [solvers] [structure] [transforms] "
          "[cpu] [files] [compile]");
    }
    if (on_host.contains(name)) {
      on_host.at(name)();
    } else if (lazuli::gpu_count() == 0) {
      std::cout << "The group '" << name << "' is skipped: there is no GPU.\n";
    } else {
      const lazuli::Scope scope{lazuli::Device::gpu()};
      on_gpu.at(name)();
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
