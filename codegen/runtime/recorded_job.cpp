#include <lazuli/codegen/runtime/recorded_job.hpp>

#include <lazuli/codegen/runtime/submit.hpp>

#include <map>

namespace lazuli::detail {
namespace {

// Finds what is known of the array that a region lies in.
template <class Facts>
class ByArray {
 public:
  // The region is a whole array. What was known of it already stays.
  void add(const Region& whole, Facts facts) {
    const std::byte* start = whole.lowest_address();
    arrays_.try_emplace(start + bytes_for(whole.shape(), whole.type()), start, facts);
  }

  Facts* find(const Region& region) {
    const auto found = arrays_.upper_bound(region.lowest_address());
    const bool is_inside =
        found != arrays_.end() && std::less_equal{}(found->second.first, region.lowest_address());
    return is_inside ? &found->second.second : nullptr;
  }

 private:
  std::map<const std::byte*, std::pair<const std::byte*, Facts>> arrays_;  // by where they end
};

bool fills_its_array(const Assignment& assignment) {
  const FlatTree& tree = assignment.formula.tree;
  return assignment.destination->is_whole_buffer() && tree[tree.root].operation != Operation::into;
}

}  // namespace

bool RecordedJob::can_take_more(const Planning& planning, Device device) const {
  // A few questions about a job take time that grows with the square of its length.
  constexpr std::size_t longest = 4096;
  const auto settings = [](const Planning& of) {
    return std::tie(of.kernels, of.order, of.precision);
  };
  return planned_.empty() && assignments_.size() < longest &&
         settings(planning) == settings(planning_) &&
         assignments_.front().destination->device() == device;
}

void RecordedJob::append(Job job) {
  for (Assignment assignment : job) {
    std::vector<Argument>& arguments = arguments_.emplace_back();
    for (const Argument& argument : assignment.formula.arguments) {
      arguments.push_back(kept(argument));
    }
    assignment.formula.arguments = arguments;
    assignment.destination = &regions_.emplace_back(*assignment.destination);
    assignments_.push_back(assignment);
  }
  ends_.push_back(assignments_.size());
}

Argument RecordedJob::kept(const Argument& argument) {
  return std::visit(
      [this]<class T>(T content) -> Argument {
        if constexpr (std::same_as<T, const Region*>) {
          return &regions_.emplace_back(*content);
        } else if constexpr (std::is_pointer_v<T>) {
          const auto copy = std::make_shared<std::remove_pointer_t<T>>(*content);
          other_arguments_.push_back(copy);
          return copy.get();
        } else {
          return content;
        }
      },
      argument);
}

void RecordedJob::plan() {
  try {
    std::optional<Buffer> trial;
    planned_.push_back({job(), plan_that_fits(job(), planning_, trial)});
  } catch (const OutOfMemory&) {
    return plan_one_by_one();
  }
  release_unused_arrays();
}

void RecordedJob::plan_one_by_one() {
  for (Assignment& assignment : assignments_) {
    assignment.lifetime = Lifetime::lasting;
  }
  std::size_t first = 0;
  for (const std::size_t end : ends_) {
    const Job part = job().first(end).subspan(std::exchange(first, end));
    std::optional<Buffer> trial;
    planned_.push_back({part, plan_that_fits(part, planning_, trial)});
  }
}

void RecordedJob::release_unused_arrays() {
  ByArray<bool> is_used;
  for (const Assignment& assignment : assignments_) {
    if (assignment.lifetime == Lifetime::transient && fills_its_array(assignment)) {
      is_used.add(*assignment.destination, false);
    }
  }
  for (const StepData& step : planned_.front().plan->steps) {
    for (const ArrayRef& output : step.outputs) {
      if (const auto [home, slot, offset, sparse] = output.address;
          home == BufferKind::destination) {
        if (bool* used = is_used.find(*assignments_[slot.assignment].destination)) {
          *used = true;
        }
      }
    }
  }
  for (Region& region : regions_) {
    if (const bool* used = is_used.find(region); used != nullptr && !*used) {
      region = region.unowned();
    }
  }
}

void mark_transients(std::span<const std::shared_ptr<RecordedJob>> jobs, std::uint64_t serial) {
  struct Uses {
    const RecordedJob* job;
    std::size_t first_fill;
    const Region* filled;
    long other_sharers = filled->sharers();
    bool is_private = true;
  };
  ByArray<Uses> made;
  for (const auto& recorded : jobs) {
    const Job job = recorded->job();
    for (std::size_t k = 0; k < job.size() && recorded->planned().empty(); ++k) {
      if (job[k].destination->is_newer_than(serial) && fills_its_array(job[k])) {
        made.add(*job[k].destination, {recorded.get(), k, job[k].destination});
      }
    }
  }
  for (const auto& recorded : jobs) {
    for_each_region(recorded->job(), [&](std::size_t k, const Region& region) {
      if (Uses* uses = made.find(region)) {
        --uses->other_sharers;
        // A view that was made from a pointer is no sharer, and may have copies anywhere.
        uses->is_private = uses->is_private && uses->job == recorded.get() &&
                           region.is_newer_than(serial) &&
                           (k > uses->first_fill || &region == uses->filled);
      }
    });
  }
  for (const auto& recorded : jobs) {
    for (Assignment& assignment : recorded->assignments()) {
      const Uses* uses = made.find(*assignment.destination);
      if (uses != nullptr && uses->is_private && uses->other_sharers == 0) {
        assignment.lifetime = Lifetime::transient;
      }
    }
  }
}

}  // namespace lazuli::detail
