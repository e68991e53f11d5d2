#include <lazuli/core/devices/stream.hpp>

#include <lazuli/core/devices/queue.hpp>
#include <lazuli/core/failure.hpp>

namespace lazuli {

using detail::Queue;

Stream::Stream() {
  if (const Device device = default_device(); device.is_gpu()) {
    queue_ = std::make_shared<Queue>(device, detail::gpu::make_stream(device));
  }
}

Stream::Stream(CUstream_st* native) {
  if (native != nullptr) {
    const std::shared_ptr<CUstream_st> borrowed(std::shared_ptr<void>(), native);
    queue_ = std::make_shared<Queue>(detail::gpu::owner_of(native), borrowed);
  } else if (const Device device = default_device(); device.is_gpu()) {
    queue_ = Queue::default_of(device).shared_from_this();
  }
}

void Stream::wait() const {
  if (queue_) {
    detail::gpu::wait_for(queue_->lane());
  }
  detail::throw_logged_failure();
}

CUstream_st* Stream::native() const { return queue_ ? queue_->lane().stream : nullptr; }

}  // namespace lazuli
