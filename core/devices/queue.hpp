// A stream, with the means to order other streams after it.
#pragma once

#include <lazuli/core/devices/gpu.hpp>

#include <cstdint>
#include <mutex>

namespace lazuli::detail {

class Queue : public std::enable_shared_from_this<Queue> {
 public:
  Queue(Device device, std::shared_ptr<CUstream_st> stream);

  static Queue& default_of(Device gpu);
  // The innermost Scope's, if that is on this GPU.
  static Queue& current(Device gpu);

  [[nodiscard]] gpu::Lane lane() const { return {device_, stream_.get()}; }
  // Unlike an address, never reused.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }

  // Work is queued only between these. Outside them a user's stream may be gone, so closing
  // records the event that others then follow.
  void open();
  void close();
  [[nodiscard]] bool is_open();

  // This queue's later work waits for all that `earlier` has been given so far.
  void follow(Queue& earlier) const;

 private:
  void record();

  Device device_;
  std::shared_ptr<CUstream_st> stream_;
  std::uint64_t serial_;

  std::mutex mutex_;  // guards the rest
  std::shared_ptr<CUevent_st> event_;
  int times_open_ = 0;
};

}  // namespace lazuli::detail
