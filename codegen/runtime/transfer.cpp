#include <lazuli/codegen/runtime/transfer.hpp>

#include <lazuli/codegen/runtime/recording.hpp>
#include <lazuli/codegen/runtime/submit.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

// Lets statements run inside a capture.
class [[nodiscard]] Pause {
 public:
  Pause() = default;
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() { Recording::current() = paused_; }

 private:
  Recording* paused_ = std::exchange(Recording::current(), nullptr);
};

// Both are tight. It waits only if one is the host's.
void copy_across(const Region& from, const Region& to) {
  const Index bytes = bytes_for(to.shape(), to.type());
  Queue& sender = Queue::current(from.device().is_gpu() ? from.device() : to.device());
  Queue& receiver = to.device().is_gpu() ? Queue::current(to.device()) : sender;
  from.claim(Access::read_only);
  to.claim(Access::writable);
  receiver.follow(sender);
  gpu::copy(receiver.lane(), to.first(), to.device(), from.first(), from.device(), bytes);
  to.note_written();
  sender.follow(receiver);
  if (&sender == &receiver) {
    gpu::wait_for(receiver.lane());
  }
}

// Only a rank's own part crosses between its devices.
void copy_parts_across(const Region& from, const Region& to) {
  const Device placement = (from.split() != nullptr ? from : to).placement();
  const Communicator& group = *placement.group();
  const auto is_dealt_evenly = [&](const Region& array) {
    const Region::Split* split = array.split();
    return split != nullptr && split->runs == RankRuns{&group, split->runs.dealt} &&
           !split->is_upside_down && split->dealt == placement.dealt();
  };
  const Region sent = from.split() == nullptr || is_dealt_evenly(from)
                          ? from
                          : copy_to(from, placement, to.layout());
  const Region received =
      is_dealt_evenly(to)
          ? to
          : Region::uninitialised(to.shape(), to.type(), to.layout(),
                                  to.device().split_over(&group, placement.dealt()));
  group.on_every_rank([&] {
    copy_elements(sent.split() != nullptr ? sent.local() : sent.own_part_as_in(*received.split()),
                  received.local());
    // A rank without rows has to meet a deferred failure too.
    if (!to.device().is_gpu()) {
      gpu::wait_for(Queue::current(from.device()).lane());
      throw_logged_failure();
    }
  });
  received.note_written();
  if (!is_dealt_evenly(to)) {
    submit_copy(received, to);
  }
}

}  // namespace

void copy_elements(const Region& from, const Region& to) {
  if (from.device() == to.device() || to.shape().empty()) {
    return submit_copy(from, to);
  }
  if (Recording::current() != nullptr) {
    throw DeviceError(text("[capture] a copy from ", from.device(), " to ", to.device(),
                           " cannot be captured: make it before or after the replay"));
  }
  from.require_readable();
  to.require_current();
  if (from.split() != nullptr || to.split() != nullptr) {
    return copy_parts_across(from, to);
  }
  // Only a tight block crosses. Each side gathers or scatters its own elements.
  const auto staging = [&](Device device) {
    return Region::uninitialised(to.shape(), from.type(), to.layout(), device);
  };
  const bool gathers = !is_tight(from.strided(), to.layout());
  const bool scatters = !is_tight(to.strided(), to.layout()) || from.type() != to.type();
  const Region sent = gathers ? staging(from.device()) : from;
  const Region received = scatters ? staging(to.device()) : to;
  if (gathers) {
    submit_copy(from, sent);
  }
  copy_across(sent, received);
  if (scatters) {
    submit_copy(received, to);
  }
  if (!to.device().is_gpu()) {
    throw_logged_failure();
  }
}

void exchange_elements(const Region& a, const Region& b) {
  const Region saved = copy_to(a, a.placement(), a.layout());
  copy_elements(b, a);
  copy_elements(saved, b);
}

Region copy_to(const Region& from, Device device, Layout layout) {
  Region to = Region::uninitialised(from.shape(), from.type(), layout, device);
  copy_elements(from, to);
  return to;
}

void read_on_host(const Region& from, const Region& host) {
  if (Recording::current() != nullptr) {
    throw Error(
        "[capture] reading a value on the host inside capture is not possible, because its "
        "statements are recorded and not run: read it after a replay");
  }
  copy_elements(from, host);
  throw_logged_failure();  // a CPU array is read without a wait
}

void write_from_host(const Region& host, const Region& to) {
  if (Recording::current() == nullptr) {
    return copy_elements(host, to);
  }
  const Region frozen = [&] {
    const Pause pause;
    return copy_to(host, to.device(), to.layout());
  }();
  submit_copy(frozen, to);
}

Region copy_from_host(const Region& host, Device device, Layout layout) {
  Region to = Region::uninitialised(host.shape(), host.type(), layout, device);
  write_from_host(host, to);
  return to;
}

void note_if_zero(const Region& index) {
  if (index.device().is_gpu() && !index.shape().empty() &&
      current_planning().checks == Checks::immediate) {
    Index value = 0;
    copy_across(index, Region::borrow_host(&value, index.type(), {1, 1}, col_major));
    if (value == 0) {
      index.note_zero();
    }
  }
}

Region new_zeros(Shape shape, ElementType type, Layout layout, Device device) {
  Region region = Region::zeros(shape, type, layout, device);
  if (Recording::current() != nullptr) {
    submit_clear(region);
  }
  return region;
}

}  // namespace lazuli::detail
