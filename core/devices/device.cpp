#include <lazuli/core/devices/device.hpp>

#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/failure.hpp>
#include <lazuli/core/settings.hpp>
#include <lazuli/core/text.hpp>

#include <charconv>
#include <cstdlib>
#include <iostream>
#include <string_view>

namespace lazuli {
namespace {

Device parse_device(std::string_view name) {
  if (name == "cpu") {
    return Device::cpu();
  }
  if (name == "gpu") {
    return Device::gpu();
  }
  if (const std::string_view prefix = "gpu:"; name.starts_with(prefix)) {
    int index = 0;
    const char* end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, index);
    if (error == std::errc{} && stop == end) {
      return Device::gpu(index);
    }
  }
  throw DeviceError(
      detail::text("[device] LAZULI_DEVICE is \"", name, "\": write cpu, gpu or gpu:<number>"));
}

Device process_device() {
  const char* forced = std::getenv("LAZULI_DEVICE");
  if (forced == nullptr || *forced == '\0') {
    if (const std::string trouble = detail::gpu::driver_trouble(); !trouble.empty()) {
      std::cerr << "lazuli: running on the CPU, because " << trouble << '\n';
    }
    return gpu_count() > 0 ? Device::gpu() : Device::cpu();
  }
  const Device device = parse_device(forced);
  detail::require_present(device);
  return device;
}

}  // namespace

Device Device::gpu(int index) {
  if (index < 0) {
    throw DeviceError(detail::text("[device] GPUs count from 0, so there is no gpu:", index));
  }
  return Device(index);
}

std::ostream& operator<<(std::ostream& out, Device device) {
  return device.is_gpu() ? out << "gpu:" << device.index() : out << "cpu";
}

Device default_device() {
  if (const auto scoped = detail::settings().device) {
    return *scoped;
  }
  static const Device device = process_device();
  return device;
}

int gpu_count() { return detail::gpu::count(); }

void synchronize() {
  detail::gpu::synchronize();
  detail::throw_logged_failure();
}

void detail::require_plain(Device device, const char* what) {
  if (device.group() != nullptr) {
    throw DeviceError(text("[split] only a matrix or a vector can be split, and not ", what));
  }
}

void detail::require_present(Device device) {
  if (device.is_gpu() && device.index() >= gpu_count()) {
    throw DeviceError(text("[device] there is no ", device, ": ", gpu::inventory()));
  }
}

}  // namespace lazuli
