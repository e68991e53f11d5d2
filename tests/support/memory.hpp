// The memory of the default device.
#pragma once

#include "support.hpp"

namespace support {

// Releases the caches first. If there is no room, the test is reported as skipped.
bool has_room_for(Index gigabytes);

// By this process on the CPU, and by everyone on a GPU.
Index used_bytes();

// By this process on the host, whatever the default device.
Index used_host_bytes();

// While it lives, only about that much more can be allocated.
class Shortage {
 public:
  explicit Shortage(Index bytes_left);

 private:
  std::shared_ptr<void> restorer_;
};

}  // namespace support
