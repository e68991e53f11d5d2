// The memory of the default device.
#pragma once

#include "support.hpp"

namespace support {

Index free_bytes();

// By this process on the CPU, and by everyone on a GPU.
Index used_bytes();

}  // namespace support
