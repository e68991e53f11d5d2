#pragma once

#include <iosfwd>

namespace lazuli {
namespace detail {
class Communicator;
}  // namespace detail

class Device {
 public:
  static constexpr Device cpu() { return Device(-1); }
  // Names a GPU. That it exists is checked when it is first given work.
  static Device gpu(int index = 0);

  [[nodiscard]] constexpr bool is_gpu() const { return index_ >= 0; }
  // CUDA's number for a GPU.
  [[nodiscard]] constexpr int index() const { return index_; }
  // A new array on such a device has its rows dealt out to the ranks. It is plain without a group.
  [[nodiscard]] constexpr Device split_over(const detail::Communicator* ranks) const {
    Device device = *this;
    device.group_ = ranks;
    return device;
  }
  [[nodiscard]] constexpr const detail::Communicator* group() const { return group_; }
  bool operator==(const Device&) const = default;

 private:
  constexpr explicit Device(int index) : index_(index) {}

  int index_;
  const detail::Communicator* group_ = nullptr;
};

// Prints `cpu` or `gpu:0`.
std::ostream& operator<<(std::ostream& out, Device device);

// The innermost Scope's device, else LAZULI_DEVICE's, else GPU 0 if there is one, else the CPU.
Device default_device();

// 0 without a driver, and in a build without CUDA.
int gpu_count();

// Waits for all the work queued on every GPU that lazuli has used.
void synchronize();

namespace detail {

// Throws a DeviceError if the machine has no such device.
void require_present(Device device);
// Throws a DeviceError that says what cannot be split, if the device is.
void require_plain(Device device, const char* what);

}  // namespace detail
}  // namespace lazuli
