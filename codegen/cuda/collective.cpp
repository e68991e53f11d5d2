// A GPU's part in a collective.
#include <lazuli/codegen/cuda/nccl.hpp>
#include <lazuli/codegen/cuda/routines.hpp>

#include <deque>

namespace lazuli::detail::cuda_backend {
namespace {

void through_the_host(const Communicator& group, std::span<const Message> messages,
                      gpu::Lane lane) {
  std::deque<Buffer> copies;
  std::vector<Message> on_host;
  for (Message message : messages) {
    void* const copy = copies.emplace_back(Device::cpu(), message.bytes).data();
    if (message.passing != Passing::receive) {
      gpu::copy(lane, copy, Device::cpu(), message.data, lane.device, message.bytes);
    }
    message.data = copy;
    on_host.push_back(message);
  }
  gpu::wait_for(lane);
  group.exchange(on_host);
  for (std::size_t k = 0; k < messages.size(); ++k) {
    if (messages[k].passing != Passing::send) {
      gpu::copy(lane, messages[k].data, lane.device, on_host[k].data, Device::cpu(),
                messages[k].bytes);
    }
  }
  gpu::wait_for(lane);
}

}  // namespace

void run(const Collective& call, const Queueing& on) {
  const std::vector<Message> messages =
      call.messages([&](const ArrayRef& array) { return on.bindings.pointer(array); });
  if (const auto nccl = Nccl::of(*call.group, on.context.device)) {
    nccl->queue(messages, call.phase, on.stream);
  } else if (call.phase != ExchangePhase::finish) {
    through_the_host(*call.group, messages, {on.context.device, on.stream});
  }
}

}  // namespace lazuli::detail::cuda_backend
