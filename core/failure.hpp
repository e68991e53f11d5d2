// A factorisation or an index fails on the device, while the host is somewhere else. It leaves one
// word in host memory, and the thread that asked for it looks there after each wait.
#pragma once

#include <lazuli/core/devices/device.hpp>
#include <lazuli/core/method.hpp>
#include <lazuli/core/shape.hpp>

#include <memory>
#include <string>

namespace lazuli::detail {

enum class Cause : std::uint8_t {
  not_finite = 1,
  singular,
  indefinite,
  no_convergence,
  overflow,
  refused,
  // Of a batch, in the order of device::Outcome. The number is the member's, from 1.
  member_not_finite,
  member_singular,
  member_indefinite,
  member_unconverged,
  stray_index,  // the number is the index plus `stray_bias`
  index_overflow,
};

// The word is this code plus a number that the device finds, times `failure_codes`.
inline constexpr Index failure_codes = 256;
constexpr Index failure_code(Method method, Cause cause) {
  return 16 * static_cast<Index>(method) + static_cast<Index>(cause);
}

inline constexpr Index stray_bias = Index{1} << 54;

constexpr Method method_of(Index word) { return static_cast<Method>(word % failure_codes / 16); }
constexpr Cause cause_of(Index word) { return static_cast<Cause>(word % 16); }
std::string failure_message(Index word);

// The first failure that has not been thrown yet, or 0.
class FailureLog {
 public:
  explicit FailureLog(Device writer);

  [[nodiscard]] Index* word() const { return word_.get(); }
  // This thread's waits look at it from now on, also once the log itself is gone.
  void watch() const;

 private:
  Device writer_;
  std::shared_ptr<Index> word_;
  std::shared_ptr<const bool> life_ = std::make_shared<const bool>();
};

// The word of this thread's own log, which it watches.
Index* failure_log_for(Device writer);

// These throw a NumericalError, or for an index a ShapeError, if a log that this thread watches
// holds a failure. The second also looks at those of threads that have ended. What is never thrown
// is printed at exit.
void throw_own_failure();
void throw_logged_failure();

}  // namespace lazuli::detail
