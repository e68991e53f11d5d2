#include "nvrtc.hpp"

#include <doctest/doctest.h>
#include <nvrtc.h>

#include <memory>
#include <vector>

namespace support {

std::string complaints_about(const std::string& source, int architecture, Compile how) {
  nvrtcProgram program = nullptr;
  REQUIRE(nvrtcCreateProgram(&program, source.c_str(), "lazuli.cu", 0, nullptr, nullptr) ==
          NVRTC_SUCCESS);
  const auto destroy = [](nvrtcProgram* p) { CHECK(nvrtcDestroyProgram(p) == NVRTC_SUCCESS); };
  const std::unique_ptr<nvrtcProgram, decltype(destroy)> owner(&program, destroy);

  const std::string card =
      "--gpu-architecture=sm_" + std::to_string(architecture) + (architecture == 90 ? "a" : "");
  std::vector options{card.c_str(), "--std=c++20", "--fmad=false"};
  if (how == Compile::front_end) {
    options.push_back("-dlto");
  }
  const nvrtcResult status =
      nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());

  std::size_t size = 0;
  REQUIRE(nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS);
  std::string log(size, '\0');
  REQUIRE(nvrtcGetProgramLog(program, log.data()) == NVRTC_SUCCESS);
  log.pop_back();
  return status == NVRTC_SUCCESS ? log : log + nvrtcGetErrorString(status);
}

}  // namespace support
