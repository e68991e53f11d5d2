#include "support.hpp"

#ifdef LAZULI_HAS_CUDA
#include "accuracy.hpp"
#include "nvrtc.hpp"
#endif

#include <algorithm>
#include <random>
#include <set>

namespace support {

void check_words(const std::string& message, const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    CHECK_MESSAGE(message.find(word) != std::string::npos, "no \"", word, "\" in: ", message);
  }
}

Routines routines_of(const lazuli::Plan& plan) {
  Routines routines;
  for (const lazuli::Step& step : plan.steps()) {
    routines.push_back(step.routine);
  }
  return routines;
}

Index count_of(lazuli::Routine routine, const lazuli::Plan& plan) {
  return std::ranges::count(plan.steps(), routine, &lazuli::Step::routine);
}

bool has_rewrite(lazuli::Rewrite::Kind kind, const lazuli::Plan& plan) {
  return std::ranges::count(plan.rewrites(), kind, &lazuli::Rewrite::kind) > 0;
}

bool plans_for_hopper() {
#ifdef LAZULI_HAS_CUDA
  return !lazuli::default_device().is_gpu() || has_product_kernel();
#else
  return true;
#endif
}

void check_kernels_compile([[maybe_unused]] const lazuli::Plan& plan) {
#ifdef LAZULI_HAS_CUDA
  // Plans share most of their kernels, and each is compiled once.
  static std::set<std::string> compiled;
  const std::string source = plan.source();
  constexpr std::string_view opening = "extern \"C\" __global__";
  // Each is followed by the assertions about its parameters.
  const auto end = source.rfind("\n}");
  std::string fresh;
  for (auto at = source.find(opening); at != std::string::npos; at = source.find(opening, at + 1)) {
    const std::string kernel = source.substr(at, std::min(source.find(opening, at + 1), end) - at);
    fresh += compiled.insert(kernel).second ? kernel : "";
  }
  if (lazuli::gpu_count() == 0 && !fresh.empty()) {
    const std::string unit = source.substr(0, source.find(opening)) + fresh + "}\n";
    CHECK(complaints_about(unit, 90, Compile::front_end) == "");
  }
#endif
}

ScratchDirectory::ScratchDirectory()
    : path_(std::filesystem::temp_directory_path() /
            ("lazuli-test-" + std::to_string(std::random_device{}()))) {
  std::filesystem::create_directory(path_);
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace support
