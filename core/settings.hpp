// Per-thread choices that steer allocation and planning.
#pragma once

#include <lazuli/core/devices/stream.hpp>

#include <cstdint>
#include <optional>

namespace lazuli {

enum class Kernels : std::uint8_t {
  fastest,  // lazuli's own kernel wherever it measured better than the vendor's routine
  vendor,   // the vendor's routine wherever one exists
};

enum class Order : std::uint8_t {
  cheapest,    // a chain of products is regrouped for the fewest operations
  as_written,  // it keeps its brackets, and else goes from left to right
};

// Of float matrix products on a GPU.
enum class Precision : std::uint8_t {
  full,
  split,  // as accurate as that, from 16-bit products on the tensor cores
  tf32,   // the factors are rounded to 11 bits
};

enum class Checks : std::uint8_t {
  immediate,  // a statement waits for its factorisations, and throws before it writes
  deferred,   // it does not wait: a failure gives NaN, and this thread's next wait throws
};

namespace detail {

struct Settings {
  std::optional<Device> device;
  Kernels kernels = Kernels::fastest;
  Order order = Order::cheapest;
  Checks checks = Checks::immediate;
  Precision precision = Precision::full;
  Queue* queue = nullptr;
};

const Settings& settings();

}  // namespace detail

// Applies a setting to this thread until the scope ends.
class [[nodiscard]] Scope {
 public:
  explicit Scope(Device device);
  explicit Scope(Kernels kernels);
  explicit Scope(Order order);
  explicit Scope(Checks checks);
  explicit Scope(Precision precision);
  explicit Scope(const Stream& stream);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  detail::Settings outer_ = detail::settings();
  std::shared_ptr<detail::Queue> opened_;
};

}  // namespace lazuli
