// Whole programs, beside PyTorch or JAX.
#include "gpu_bench.hpp"
#include "python.hpp"
#include "race.hpp"

#include <cuda_runtime_api.h>

#include <iomanip>

namespace bench {
namespace {

using namespace lazuli;

// It is the kernel cache too, so that every program begins with none.
class Scratch {
 public:
  Scratch() {
    require(mkdtemp(name_.data()) != nullptr, "a temporary folder");
    setenv("LAZULI_CACHE_DIR", (name_ + "/kernels").c_str(), 1);
    setenv("LAZULI_RACE_FOLDER", name_.c_str(), 1);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    unsetenv("LAZULI_CACHE_DIR");
    std::error_code ignored;
    std::filesystem::remove_all(name_, ignored);
  }

  [[nodiscard]] std::string peers_result() const { return name_ + "/result.npy"; }

 private:
  std::string name_ = std::filesystem::temp_directory_path() / "lazuli-race-XXXXXX";
};

double free_megabytes() {
  synchronize();
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return static_cast<double>(free) / 1e6;
}

std::string in_digits(std::optional<double> value, int decimals) {
  return value ? text(std::fixed, std::setprecision(decimals), *value) : "";
}

// Returns how many times as fast as the peer it is.
std::optional<double> race(const Entrant& entrant) {
  const Scratch scratch;
  const auto peer = printed_by(text("race.py ", entrant.name), 6);
  release_caches();
  const double free_before = free_megabytes();
  const Program program = entrant.with_its_inputs();
  Matrix<double> result;
  const auto milliseconds = [&] {
    synchronize();
    return wall_micros([&] {
             result = program();
             synchronize();
           }) /
           1e3;
  };
  const double first_use = milliseconds() / 1e3;
  const double ours =
      median({milliseconds(), milliseconds(), milliseconds(), milliseconds(), milliseconds()});
  const double megabytes = free_before - free_megabytes();
  std::optional<double> speedup;
  const std::size_t faster = peer[3] && peer[3] < peer[0] ? 3 : 0;
  if (peer[faster]) {
    const auto theirs = load<Matrix<double>>(scratch.peers_result());
    require((norm(result - theirs) <= entrant.tolerance * norm(theirs)).value(), entrant.work);
    speedup = peer[faster].value() / ours;
  }
  const std::optional<double> theirs_first = peer[faster + 1];
  print_cells({entrant.work, in_digits(ours, 1), in_digits(peer[0], 1), in_digits(peer[3], 1),
               in_digits(speedup, 2),
               text(in_digits(first_use, 1), " / ", in_digits(theirs_first, 1)),
               text(in_digits(megabytes, 0), " / ", in_digits(peer[faster + 2], 0))});
  return speedup;
}

}  // namespace

void run_race_rows() {
  const GpuBench gpu;
  print_heading(
      "Ten programs",
      "| Program | lazuli, ms | Eager, ms | Compiled, ms | Speed-up | First run, s | Memory, MB |",
      "|---|--:|--:|--:|--:|--:|--:|");
  std::optional<double> logarithms = 0;
  for (const Entrant& entrant : entrants()) {
    const std::optional<double> speedup = race(entrant);
    logarithms =
        logarithms && speedup ? std::optional(*logarithms + std::log(*speedup)) : std::nullopt;
  }
  if (logarithms) {
    print_cells({"The geometric mean", "", "", "",
                 in_digits(std::exp(*logarithms / static_cast<double>(entrants().size())), 2), "",
                 ""});
  }
}

}  // namespace bench
