// CUDA source to machine code, by NVRTC. Needs no GPU and no driver.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace lazuli::detail::cuda_backend {

// `architecture` is 90 for sm_90. It gives PTX for a card that is newer than NVRTC, and throws a
// DeviceError with the compiler's log.
std::string compile(const std::string& source, int architecture);

// The same, through the disk cache.
std::string cached_cubin(const std::string& source, int architecture);
// The same for several, side by side on all cores.
std::vector<std::string> cached_cubins(std::span<const std::string> sources, int architecture);

}  // namespace lazuli::detail::cuda_backend
