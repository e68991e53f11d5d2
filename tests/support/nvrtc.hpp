// NVRTC, called directly, so that its warnings can be seen. It needs no GPU.
#pragma once

#include <string>

namespace support {

// Stopping before the optimiser saves nine tenths of the time.
enum class Compile : bool { front_end, whole };

// The errors and warnings, which are none for a good source. `architecture` is 90 for sm_90.
std::string complaints_about(const std::string& source, int architecture, Compile how);

}  // namespace support
