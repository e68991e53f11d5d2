// lazuli_bench [--into <folder of the manual>] [groups]
#include "report/report.hpp"

#include <lazuli/core/settings.hpp>

#include <algorithm>
#include <cstdlib>
#include <iostream>

namespace {

enum class Needs : std::uint8_t { host, gpu };

struct Group {
  std::string_view name;
  Needs needs;
  void (*run)();
};

const std::vector<Group>& groups() {
  static const std::vector<Group> all{
#ifdef LAZULI_HAS_CUDA
      {"race", Needs::gpu, bench::run_race_rows},
      {"gpu", Needs::gpu, bench::run_gpu_rows},
      {"arrays", Needs::gpu, bench::run_array_rows},
      {"loops", Needs::gpu, bench::run_loop_rows},
      {"matmul", Needs::gpu, bench::run_matmul_rows},
      {"pairs", Needs::gpu, bench::run_pair_rows},
      {"products", Needs::gpu, bench::run_product_rows},
      {"rewrites", Needs::gpu, bench::run_rewrite_rows},
      {"solvers", Needs::gpu, bench::run_solver_rows},
      {"shapes", Needs::gpu, bench::run_shape_rows},
      {"members", Needs::gpu, bench::run_member_rows},
      {"singular", Needs::gpu, bench::run_singular_rows},
      {"sparse", Needs::gpu, bench::run_sparse_rows},
      {"iterative", Needs::gpu, bench::run_iterative_rows},
      {"gradients", Needs::gpu, bench::run_gradient_rows},
      {"structure", Needs::gpu, bench::run_structure_rows},
      {"transforms", Needs::gpu, bench::run_transform_rows},
#endif
      {"cpu", Needs::host, bench::run_cpu_rows},
      {"lapack", Needs::host, bench::run_lapack_rows},
      {"bands", Needs::host, bench::run_band_rows},
      {"blocks", Needs::host, bench::run_block_rows},
      {"files", Needs::host, bench::run_file_rows},
      {"compile", Needs::host, bench::run_compile_rows},
      {"planning", Needs::host, bench::run_planning_rows},
      {"linnea", Needs::host, bench::run_linnea_rows}};
  return all;
}

const Group& group_called(std::string_view name) {
  const auto group = std::ranges::find(groups(), name, &Group::name);
  if (group == groups().end()) {
    std::string usage = "usage: lazuli_bench [--into <folder of the manual>]";
    for (const Group& known : groups()) {
      usage += bench::text(" [", known.name, ']');
    }
    throw std::invalid_argument(usage);
  }
  return *group;
}

void run(const Group& group) {
  if (group.needs == Needs::gpu && lazuli::gpu_count() == 0) {
    std::cout << "The group '" << group.name << "' is skipped: there is no GPU.\n";
    return;
  }
  const lazuli::Scope scope{group.needs == Needs::gpu ? lazuli::Device::gpu()
                                                      : lazuli::default_device()};
  bench::name_machine(bench::host_in_words());
  group.run();
}

}  // namespace

int main(int argc, char** argv) try {
  // NVRTC would find the kernels that are timed as new in the driver's cache.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  std::optional<std::filesystem::path> manual;
  std::vector<Group> chosen;
  for (int k = 1; k < argc; ++k) {
    if (argv[k] == std::string_view("--into") && k + 1 < argc) {
      manual = argv[++k];
    } else {
      chosen.push_back(group_called(argv[k]));
    }
  }
  for (const Group& group : chosen.empty() ? groups() : chosen) {
    run(group);
    for (const bench::Table& table : bench::take_tables()) {
      if (manual) {
        write_into(*manual, table);
      }
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
