// The cost model. Every choice between two plans that is not a measured threshold is made by it.
#pragma once

#include <lazuli/codegen/steps/steps.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

struct Cost {
  double launches = 0;
  double bytes = 0;
  double flops = 0;

  // Memory and arithmetic overlap, so the slower of them counts.
  [[nodiscard]] double micros_on(const Machine& machine) const {
    return launches * machine.launch_micros +
           std::max(flops / machine.flops_per_micro, bytes / machine.bytes_per_micro);
  }
};

// What a whole plan is judged by.
struct Estimate {
  Estimate(const Steps& plan, const Machine& machine);

  double flops = 0;
  double micros = 0;
  double noise;  // times that are this close count as equal

  // Fewer operations do not count if they take more launches or more traffic than they save.
  [[nodiscard]] bool improves_on(const Estimate& other, double by_factor) const {
    return flops * by_factor < other.flops && micros <= other.micros + noise;
  }
};

}  // namespace lazuli::detail
