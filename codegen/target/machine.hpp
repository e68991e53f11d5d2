// What the planner knows of the device that it plans for.
#pragma once

#include <lazuli/codegen/graph/exchange.hpp>
#include <lazuli/codegen/steps/steps.hpp>
#include <lazuli/codegen/target/quirks.hpp>

namespace lazuli::detail {

enum class Streams : std::uint8_t { where_faster, wherever_possible };

struct Machine {
  Target target;
  double launch_micros;  // what any step costs
  double bytes_per_micro;
  double flops_per_micro;
  // Of a product that is not stored whole. A GPU needs long kernels. So does a CPU, where the idle
  // threads of the BLAS spin for a while after each call.
  Index block_bytes = 256 << 20;

  // The rest is of a GPU.
  Index multiprocessors = 1;
  Index shared_bytes = 0;          // the most that a block can ask for
  bool has_warpgroups = false;     // Hopper's instructions, which no earlier or later card has
  bool is_fast_in_double = false;  // at least a quarter as fast as in float
  std::optional<Tiling::Kernel> forced_kernel = {};  // these two are for tests
  Streams streams = Streams::where_faster;
  Quirks quirks = {};
  Device device = Device::cpu();
  Index (*workspace_bytes)(const Call& call, Device gpu) = nullptr;

  [[nodiscard]] bool is_gpu() const { return target == Target::cuda; }

  // So many blocks nearly fill the chip. It is a power of two, as the sizes of most grids are.
  [[nodiscard]] Index blocks_in_a_wave() const { return power_of_two_up_to(multiprocessors); }
};

// The rates only rank plans against each other, so rough ones do. These are of one core.
constexpr Machine cpu_machine() {
  return {
      .target = Target::cpu, .launch_micros = 0.5, .bytes_per_micro = 1e4, .flops_per_micro = 7e4};
}

// An H100. The back end replaces what it can ask a card for, and `explain` uses this as it is where
// there is none.
constexpr Machine nominal_gpu() {
  return {.target = Target::cuda,
          .launch_micros = 4,
          .bytes_per_micro = 3e6,
          .flops_per_micro = 50e6,
          .multiprocessors = 132,
          .shared_bytes = 227 << 10,
          .has_warpgroups = true,
          .is_fast_in_double = true};
}

// What a plan is made for, and the plan while it is being made.
enum class Timing : std::uint8_t { now, recorded };
// Whether a product may have a workspace for the pieces of its factors, or be stored only to save
// time.
enum class Room : std::uint8_t { ample, scarce };

// The settings that change a plan.
struct Planning {
  Kernels kernels = Kernels::fastest;
  Order order = Order::cheapest;
  Checks checks = Checks::immediate;
  Timing timing = Timing::now;
  Precision precision = Precision::full;
  Room room = Room::ample;
  Machine machine = cpu_machine();

  // Whether our kernels for a GPU may stand in for the vendor's routines.
  [[nodiscard]] bool allows_gpu_kernels() const {
    return machine.is_gpu() && kernels == Kernels::fastest;
  }
};

struct PlanData : Steps {
  explicit PlanData(const Planning& made_for) : planning(made_for) {}

  Planning planning;
  RankInfo ranks;
};

}  // namespace lazuli::detail
