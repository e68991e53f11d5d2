// A warm statement finds its plan here, without allocating.
#pragma once

#include <lazuli/codegen/cuda/backend.hpp>
#include <lazuli/core/error.hpp>

#include <string>

namespace lazuli::detail {

// A check has ended a job. The assignments before that one have been carried out.
struct Stopped {
  std::size_t assignment;
};

template <class Failure>
struct StoppedBy : Failure, Stopped {  // NOLINT(misc-multiple-inheritance): it is caught as either
  StoppedBy(const Failure& failure, std::size_t in) : Failure(failure), Stopped{in} {}
};

struct ReadyPlan {
  Device device;
  std::vector<StepData> steps;
  cuda_backend::Loaded on_gpu;  // empty on the CPU
  std::vector<Index> temporary_offsets;
  Index temporary_bytes;
  std::string log;  // empty unless LAZULI_LOG asks for it
  bool can_fail = false;
  bool may_need_less = false;          // memory, if it is planned again with Room::scarce
  std::string largest_temporary = {};  // in words
  Room room = Room::ample;
  RankInfo ranks = {};
  std::vector<Index> temporary_sizes = {};

  // Throws an OutOfMemory that says what they are for.
  [[noreturn]] void refuse_temporaries() const;

  [[nodiscard]] bool reads_replays() const;
  // Comes before each run, alone or in a graph: logs it, and orders it after other streams' work.
  void begin(Job job) const;
  void run(const Bindings& bindings) const;
};

// Plans and compiles on a miss.
std::shared_ptr<const ReadyPlan> ready_plan(Job job, const Planning& planning);

// The cache's key has all that make_plan looks at, so jobs with equal keys can share a plan.
using Signature = std::vector<Index>;
void write_signature(Job job, const Planning& planning, Signature& signature);

}  // namespace lazuli::detail
