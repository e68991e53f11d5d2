#include <lazuli/codegen/cuda/compiler.hpp>

#include <lazuli/codegen/cuda/disk_cache.hpp>
#include <lazuli/core/devices/cuda_runtime.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <dlfcn.h>
#include <nvrtc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <memory>
#include <thread>
#include <vector>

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

// The newest that NVRTC knows, up to the card's own.
int nearest_known(int architecture) {
  int count = 0;
  check_nvrtc(nvrtcGetNumSupportedArchs(&count), "nvrtcGetNumSupportedArchs");
  std::vector<int> known(static_cast<std::size_t>(count));
  check_nvrtc(nvrtcGetSupportedArchs(known.data()), "nvrtcGetSupportedArchs");
  const auto newer = std::ranges::upper_bound(known, architecture);
  if (newer == known.begin()) {
    throw DeviceError(
        text("[device] this GPU has compute capability ", architecture / 10, '.', architecture % 10,
             ", and this CUDA toolkit needs ", known.at(0) / 10, '.', known.at(0) % 10,
             " or later: build lazuli with an older toolkit, or set ", "LAZULI_DEVICE=cpu"));
  }
  return *std::prev(newer);
}

// For a card that NVRTC does not know, the driver compiles the PTX of an older one. Without
// contraction, a*b + c rounds twice, as it is written and as it does on the CPU.
std::array<std::string, 3> options_for(int architecture) {
  const int known = nearest_known(architecture);
  // The suffix gives Hopper its warpgroup instructions.
  return {text("--gpu-architecture=", known == architecture ? "sm_" : "compute_", known,
               architecture == 90 ? "a" : ""),
          "--std=c++20", "--fmad=false"};
}

// Updates that mend wrong code keep their version's number, so the library's file is named too.
std::string identity_of_compiler() {
  int major = 0;
  int minor = 0;
  check_nvrtc(nvrtcVersion(&major, &minor), "nvrtcVersion");
  Dl_info library{};
  struct stat file{};
  if (dladdr(reinterpret_cast<void*>(&nvrtcVersion), &library) == 0 ||
      stat(library.dli_fname, &file) != 0) {
    return text("NVRTC ", major, '.', minor, " in process ", getpid());
  }
  return text("NVRTC ", major, '.', minor, " of ", file.st_size, " bytes, from ", file.st_mtime);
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

std::string compile(const std::string& source, int architecture) {
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtcCreateProgram(&program, source.c_str(), "lazuli.cu", 0, nullptr, nullptr),
              "nvrtcCreateProgram");
  const std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, DestroyProgram> owner(program);

  const auto usual = options_for(architecture);
  const std::array options{usual[0].c_str(), usual[1].c_str(), usual[2].c_str()};
  if (const nvrtcResult status = nvrtcCompileProgram(program, options.size(), options.data());
      status != NVRTC_SUCCESS) {
    const std::string log =
        output_of(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog, "nvrtcGetProgramLog");
    throw DeviceError(
        text("[nvrtcCompileProgram] ", nvrtcGetErrorString(status), '\n', log.c_str()));
  }
  return nearest_known(architecture) == architecture
             ? output_of(program, nvrtcGetCUBINSize, nvrtcGetCUBIN, "nvrtcGetCUBIN")
             : output_of(program, nvrtcGetPTXSize, nvrtcGetPTX, "nvrtcGetPTX");
}

std::string cached_cubin(const std::string& source, int architecture) {
  static const std::string compiler = identity_of_compiler();
  const auto options = options_for(architecture);
  const std::string key =
      text(compiler, ' ', options[0], ' ', options[1], ' ', options[2], '\n', source);
  const DiskCache cache = DiskCache::of_user();
  if (auto cubin = cache.find(key)) {
    return std::move(*cubin);
  }
  std::string cubin = compile(source, architecture);
  cache.store(key, cubin);
  return cubin;
}

std::vector<std::string> cached_cubins(std::span<const std::string> sources, int architecture) {
  std::vector<std::string> cubins(sources.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t k = next++; k < sources.size(); k = next++) {
      cubins[k] = cached_cubin(sources[k], architecture);
    }
  };
  const auto threads = std::min<std::size_t>(sources.size(), std::thread::hardware_concurrency());
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < threads) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  std::ranges::for_each(helpers, &std::future<void>::get);
  return cubins;
}

}  // namespace lazuli::detail::cuda_backend
