#include <lazuli/core/settings.hpp>

#include <lazuli/core/devices/queue.hpp>

namespace lazuli {
namespace {

thread_local detail::Settings current;

}  // namespace

const detail::Settings& detail::settings() { return current; }

Scope::Scope(Device device) {
  detail::require_plain(device, "a whole Scope");
  detail::require_present(device);
  current.device = device;
}

Scope::Scope(Kernels kernels) { current.kernels = kernels; }

Scope::Scope(Order order) { current.order = order; }

Scope::Scope(Checks checks) { current.checks = checks; }

Scope::Scope(Precision precision) { current.precision = precision; }

Scope::Scope(const Stream& stream) : opened_(stream.queue_) {
  if (opened_) {
    opened_->open();
  }
  current.queue = opened_.get();
}

Scope::~Scope() {
  current = outer_;
  try {
    if (opened_) {
      opened_->close();
    }
  } catch (const std::exception& error) {
    detail::gpu::report_failed_release(error.what());
  }
}

}  // namespace lazuli
