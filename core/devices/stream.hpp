#pragma once

#include <lazuli/core/devices/device.hpp>

#include <memory>

struct CUstream_st;  // NOLINT(readability-identifier-naming): a cudaStream_t points to one

namespace lazuli {
namespace detail {

class Queue;

}  // namespace detail

// Where a GPU's statements are queued while a Scope names it. Copies are the same stream.
class Stream {
 public:
  // A new stream on the default device. On the CPU it does nothing.
  Stream();
  // Your own cudaStream_t. It must exist while a Scope names it, and during wait().
  explicit Stream(CUstream_st* native);

  // Waits for all the work queued so far.
  void wait() const;
  [[nodiscard]] CUstream_st* native() const;

 private:
  friend class Scope;

  std::shared_ptr<detail::Queue> queue_;
};

}  // namespace lazuli
