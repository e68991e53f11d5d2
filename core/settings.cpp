#include <lazuli/core/settings.hpp>

namespace lazuli {
namespace {

thread_local detail::Settings current;

}  // namespace

const detail::Settings& detail::settings() { return current; }

Scope::Scope(Device device) {
  detail::require_present(device);
  current.device = device;
}

Scope::Scope(Kernels kernels) { current.kernels = kernels; }

Scope::~Scope() { current = outer_; }

}  // namespace lazuli
