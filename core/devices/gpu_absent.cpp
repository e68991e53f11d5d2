#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/error.hpp>

namespace lazuli::detail::gpu {
namespace {

[[noreturn]] void refuse() { throw DeviceError(inventory()); }

}  // namespace

int count() { return 0; }
std::string inventory() { return "lazuli was built without the CUDA toolkit"; }
std::string driver_trouble() { return {}; }
Device owner_of(const void* /*pointer*/) { return Device::cpu(); }
bool is_managed(const void* /*pointer*/) { return false; }
Device owner_of(CUstream_st* /*stream*/) { refuse(); }

std::shared_ptr<CUstream_st> make_stream(Device /*device*/) { refuse(); }
std::shared_ptr<CUevent_st> make_event(Device /*device*/) { refuse(); }
void record(Lane /*lane*/, CUevent_st* /*event*/) { refuse(); }
void follow(Lane /*lane*/, CUevent_st* /*event*/) { refuse(); }
void wait_for(Lane /*lane*/) { refuse(); }

void* allocate(Lane /*lane*/, Index /*bytes*/) { refuse(); }
void release(Lane /*lane*/, void* /*data*/) { refuse(); }
void clear(Lane /*lane*/, void* /*data*/, Index /*bytes*/) { refuse(); }
void copy(Lane /*lane*/, void* /*to*/, const void* /*from*/, Index /*bytes*/) { refuse(); }
void copy(Lane /*lane*/, void* /*to*/, Device /*receiver*/, const void* /*from*/, Device /*sender*/,
          Index /*bytes*/) {
  refuse();
}
std::shared_ptr<Index> make_host_word(Device /*device*/) { refuse(); }

void synchronize() {}
void release_pooled_memory() {}
void report_failed_release(const char* /*what*/) noexcept {}

ProfilerRange::ProfilerRange(const char* /*name*/) {}
ProfilerRange::~ProfilerRange() = default;

}  // namespace lazuli::detail::gpu
