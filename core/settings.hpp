// Per-thread choices that steer allocation and lowering.
#pragma once

#include <lazuli/core/device.hpp>

#include <cstdint>
#include <optional>

namespace lazuli {

enum class Kernels : std::uint8_t {
  fastest,  // lazuli's own kernel wherever it measured better than the vendor's routine
  vendor,   // the vendor's routine wherever one exists
};

namespace detail {

struct Settings {
  std::optional<Device> device;
  Kernels kernels = Kernels::fastest;
};

const Settings& settings();

}  // namespace detail

// Applies a setting to this thread until the scope ends.
class [[nodiscard]] Scope {
 public:
  explicit Scope(Device device);
  explicit Scope(Kernels kernels);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  detail::Settings outer_ = detail::settings();
};

}  // namespace lazuli
