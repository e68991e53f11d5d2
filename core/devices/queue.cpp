#include <lazuli/core/devices/queue.hpp>

#include <lazuli/core/immortal.hpp>
#include <lazuli/core/settings.hpp>

#include <atomic>
#include <vector>

namespace lazuli::detail {
namespace {

std::atomic<std::uint64_t> queues_made = 0;

struct DefaultQueues {
  DefaultQueues() {
    for (int index = 0; index < gpu::count(); ++index) {
      of_device.emplace_back(std::make_shared<Queue>(Device::gpu(index), nullptr))->open();
    }
  }

  std::vector<std::shared_ptr<Queue>> of_device;
};

}  // namespace

Queue::Queue(Device device, std::shared_ptr<CUstream_st> stream)
    : device_(device), stream_(std::move(stream)), serial_(queues_made++) {}

Queue& Queue::default_of(Device gpu) {
  return *immortal<DefaultQueues>().of_device.at(static_cast<std::size_t>(gpu.index()));
}

Queue& Queue::current(Device gpu) {
  Queue* scoped = settings().queue;
  return scoped != nullptr && scoped->device_ == gpu ? *scoped : default_of(gpu);
}

void Queue::open() {
  const std::scoped_lock lock(mutex_);
  ++times_open_;
}

void Queue::close() {
  const std::scoped_lock lock(mutex_);
  if (--times_open_ == 0) {
    record();
  }
}

bool Queue::is_open() {
  const std::scoped_lock lock(mutex_);
  return times_open_ > 0;
}

void Queue::follow(Queue& earlier) const {
  if (&earlier == this) {
    return;
  }
  const std::scoped_lock lock(earlier.mutex_);
  if (earlier.times_open_ > 0) {
    earlier.record();
  }
  gpu::follow(lane(), earlier.event_.get());
}

void Queue::record() {
  if (!event_) {
    event_ = gpu::make_event(device_);
  }
  gpu::record(lane(), event_.get());
}

}  // namespace lazuli::detail
