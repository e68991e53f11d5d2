#include <lazuli/codegen/cuda/compiler.hpp>

#include <lazuli/codegen/cuda/disk_cache.hpp>
#include <lazuli/core/cuda_runtime.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <memory>

namespace lazuli::detail::cuda_backend {
namespace {

void check_nvrtc(nvrtcResult status, const char* call) {
  if (status != NVRTC_SUCCESS) {
    throw DeviceError(text('[', call, "] ", nvrtcGetErrorString(status)));
  }
}

struct DestroyProgram {
  void operator()(nvrtcProgram program) const {
    gpu::check_release(nvrtcDestroyProgram(&program) == NVRTC_SUCCESS, "nvrtcDestroyProgram");
  }
};

// Without contraction, a*b + c rounds twice, as it is written and as it does on the CPU.
std::array<std::string, 3> options_for(int architecture) {
  return {text("--gpu-architecture=sm_", architecture), "--std=c++20", "--fmad=false"};
}

std::string output_of(nvrtcProgram program, decltype(nvrtcGetCUBINSize) get_size,
                      decltype(nvrtcGetCUBIN) get, const char* call) {
  std::size_t size = 0;
  check_nvrtc(get_size(program, &size), call);
  std::string bytes(size, '\0');
  check_nvrtc(get(program, bytes.data()), call);
  return bytes;
}

}  // namespace

Compiled compile(const std::string& source, int architecture, std::vector<const char*> options) {
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtcCreateProgram(&program, source.c_str(), "lazuli.cu", 0, nullptr, nullptr),
              "nvrtcCreateProgram");
  const std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, DestroyProgram> owner(program);

  const auto usual = options_for(architecture);
  std::ranges::transform(usual, std::back_inserter(options), &std::string::c_str);
  const nvrtcResult status =
      nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  std::string log =
      output_of(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog, "nvrtcGetProgramLog");
  log.pop_back();  // its terminator
  if (status != NVRTC_SUCCESS) {
    throw DeviceError(text("[nvrtcCompileProgram] ", nvrtcGetErrorString(status), '\n', log));
  }
  return {output_of(program, nvrtcGetCUBINSize, nvrtcGetCUBIN, "nvrtcGetCUBIN"), log};
}

std::string cached_cubin(const std::string& source, int architecture) {
  int major = 0;
  int minor = 0;
  check_nvrtc(nvrtcVersion(&major, &minor), "nvrtcVersion");
  const auto options = options_for(architecture);
  const std::string key = text("NVRTC ", major, '.', minor, ' ', options[0], ' ', options[1], ' ',
                               options[2], '\n', source);

  const DiskCache cache = DiskCache::of_user();
  if (auto cubin = cache.find(key)) {
    return std::move(*cubin);
  }
  std::string cubin = compile(source, architecture).cubin;
  cache.store(key, cubin);
  return cubin;
}

}  // namespace lazuli::detail::cuda_backend
