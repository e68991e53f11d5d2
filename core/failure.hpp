// A factorisation fails on the device, while the host is somewhere else. It leaves one word in host
// memory, and the thread that asked for it looks there after each wait.
#pragma once

#include <lazuli/core/device.hpp>
#include <lazuli/core/method.hpp>
#include <lazuli/core/shape.hpp>

#include <memory>

namespace lazuli::detail {

enum class Cause : std::uint8_t {
  not_finite = 1,
  singular,
  indefinite,
  no_convergence,
  refused,
  // Of a batch, in the order of device::Outcome. The number is the member's, from 1.
  member_not_finite,
  member_singular,
  member_indefinite,
};

// The word is this code plus a number that the device finds, times `failure_codes`.
inline constexpr Index failure_codes = 256;
constexpr Index failure_code(Method method, Cause cause) {
  return 16 * static_cast<Index>(method) + static_cast<Index>(cause);
}

// The first failure that has not been thrown yet, or 0.
using FailureLog = std::shared_ptr<Index>;

FailureLog make_failure_log(Device writer);
// This thread's own, which it watches.
Index* failure_log_for(Device writer);
void watch(const FailureLog& log);

// Throws a NumericalError if a log that this thread watches holds a failure.
void throw_logged_failure();

}  // namespace lazuli::detail
