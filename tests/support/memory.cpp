#include "memory.hpp"

#ifdef LAZULI_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

namespace support {
namespace {

struct Usage {
  Index free;
  Index used;
};

Usage host_usage() {
  std::ifstream meminfo("/proc/meminfo");
  std::string word;
  while (meminfo >> word && word != "MemAvailable:") {
  }
  Index kilobytes = 0;
  meminfo >> kilobytes;
  // A container may be allowed less than its machine has.
  Index limit = 0;
  if (std::ifstream("/sys/fs/cgroup/memory.max") >> limit) {
    kilobytes = std::min(kilobytes, limit / 1024);
  }
  const auto heap = mallinfo2();
  return {kilobytes * 1024, static_cast<Index>(heap.uordblks + heap.hblkhd)};
}

Usage usage() {
#ifdef LAZULI_HAS_CUDA
  if (lazuli::default_device().is_gpu()) {
    lazuli::synchronize();
    std::size_t free = 0;
    std::size_t total = 0;
    REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
    return {static_cast<Index>(free), static_cast<Index>(total - free)};
  }
#endif
  return host_usage();
}

}  // namespace

bool has_room_for(Index gigabytes) {
  lazuli::release_caches();
  const bool has_room = usage().free > gigabytes * 1'000'000'000;
  if (!has_room) {
    skip("memory is short");
  }
  return has_room;
}

Index used_bytes() { return usage().used; }
Index used_host_bytes() { return host_usage().used; }

Shortage::Shortage(Index bytes_left) {
#ifdef LAZULI_HAS_CUDA
  if (lazuli::default_device().is_gpu()) {
    void* taken = nullptr;
    REQUIRE(cudaMalloc(&taken, usage().free - bytes_left) == cudaSuccess);
    restorer_.reset(taken, [](void* memory) { CHECK(cudaFree(memory) == cudaSuccess); });
    return;
  }
#endif
  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_AS, &usual) == 0);
  restorer_.reset(this, [usual](void* /*unused*/) { CHECK(setrlimit(RLIMIT_AS, &usual) == 0); });
  Index pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit tight{static_cast<rlim_t>(pages * sysconf(_SC_PAGESIZE) + bytes_left),
                     usual.rlim_max};
  REQUIRE(setrlimit(RLIMIT_AS, &tight) == 0);
}

}  // namespace support
