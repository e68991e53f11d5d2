#pragma once

#include <iosfwd>

namespace lazuli {
namespace detail {
class Communicator;
// What a split array gives each rank a run of.
enum class Dealt : bool { rows, members };
}  // namespace detail

class Device {
 public:
  static constexpr Device cpu() { return Device(-1); }
  // Names a GPU. That it exists is checked when it is first given work.
  static Device gpu(int index = 0);

  [[nodiscard]] constexpr bool is_gpu() const { return index_ >= 0; }
  // CUDA's number for a GPU.
  [[nodiscard]] constexpr int index() const { return index_; }
  // A new array on such a device is dealt out to the ranks. It is plain without a group.
  [[nodiscard]] constexpr Device split_over(const detail::Communicator* ranks,
                                            detail::Dealt lines = detail::Dealt::rows) const {
    Device device = *this;
    device.group_ = ranks;
    device.dealt_ = ranks != nullptr ? lines : detail::Dealt::rows;
    return device;
  }
  [[nodiscard]] constexpr const detail::Communicator* group() const { return group_; }
  [[nodiscard]] constexpr detail::Dealt dealt() const { return dealt_; }
  bool operator==(const Device&) const = default;

 private:
  constexpr explicit Device(int index) : index_(index) {}

  int index_;
  detail::Dealt dealt_ = detail::Dealt::rows;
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
