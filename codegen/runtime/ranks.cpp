#include <lazuli/codegen/runtime/ranks.hpp>

#include <lazuli/codegen/runtime/execute.hpp>
#include <lazuli/core/devices/queue.hpp>
#include <lazuli/core/sparse/split.hpp>

#include <boost/container_hash/hash.hpp>

namespace lazuli::detail {

void connect_gpus(const Communicator& group) { cuda_backend::connect(group, default_device()); }

void disconnect_gpus(const Communicator& group) { cuda_backend::disconnect(group); }

// The planner cannot see that a split array and its local() are the same elements.
void require_one_placement(Job job, const Communicator& group) {
  const auto require_group = [&](const RankRuns& runs) {
    if (runs.group != &group) {
      throw DeviceError("[split] a statement cannot take the arrays of two groups");
    }
  };
  for_each_argument<const SparseOperand*>(job, [&](Slot /*slot*/, const SparseOperand* sparse) {
    if (const SplitSparse* split = sparse->matrix->split()) {
      require_group(split->rows);
    }
  });
  for_each_region(job, [&](std::size_t /*assignment*/, const Region& one) {
    if (one.split() == nullptr) {
      return;
    }
    require_group(one.split()->runs);
    for_each_region(job, [&](std::size_t /*assignment*/, const Region& other) {
      if (other.split() == nullptr && other.has_buffer_of(one)) {
        throw DeviceError(
            "[split] a statement, a fuse or a capture cannot take both a split array and its "
            "local()");
      }
    });
  });
}

std::size_t hash_of_collectives(const ReadyPlan& plan, Job job) {
  std::size_t hash = 0;
  const auto add = [&](auto... facts) {
    (boost::hash_combine(hash, static_cast<Index>(facts)), ...);
  };
  for_each_region(job, [&](std::size_t /*assignment*/, const Region& region) {
    const auto [rows, cols, count] = region.shape();
    add(rows, cols, count, region.type(),
        region.split() != nullptr ? region.split()->runs.top : -1);
  });
  for (const StepData& step : plan.steps) {
    if (const auto* call = std::get_if<Collective>(&step.call)) {
      add(call->phase);
      for (const auto& [transfer, array] : call->parts) {
        if (transfer.passing <= Passing::gather) {
          add(transfer.passing, array.bytes());
        }
      }
    }
    if (step.stop) {
      add(-1);
    }
  }
  return hash;
}

std::size_t agree_on_failure(const RankInfo& ranks, Device device, Index& log,
                             std::size_t assignment) {
  if (device.is_gpu()) {
    gpu::wait_for(Queue::current(device).lane());
  }
  const Cause cause = cause_of(log);
  const bool names_a_member =
      cause >= Cause::member_not_finite && cause <= Cause::member_unconverged;
  const std::vector<Index> all = ranks.group->of_every_rank(
      std::array{log + (names_a_member ? ranks.first_member * failure_codes : 0),
                 static_cast<Index>(assignment)});
  for (std::size_t k = 0; k < all.size(); k += 2) {
    if (all[k] != 0) {
      gpu::synchronize();  // a transfer may still be under way beside the stream
      log = all[k];
      return static_cast<std::size_t>(all[k + 1]);
    }
  }
  return assignment;
}

}  // namespace lazuli::detail
