// The cost model. Every choice between two plans that is not a measured threshold is made by it.
#pragma once

#include <lazuli/codegen/graph/facts.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

struct Cost {
  double launches = 0;
  double bytes = 0;
  double flops = 0;  // or as many in float as take the same time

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
  Index largest_temporary = 0;  // in bytes
  double noise;                 // times that are this close count as equal

  // Fewer operations do not count if they take more launches or more traffic than they save.
  [[nodiscard]] bool improves_on(const Estimate& other, double by_factor) const {
    return flops * by_factor < other.flops && micros <= other.micros + noise;
  }
  [[nodiscard]] bool is_faster_than(const Estimate& other) const {
    return micros + noise < other.micros;
  }
};

// Chooses how a convolution is computed.
struct ConvolutionWork {
  ElementType type;
  Index length;  // of the result
  Index taps;
};

// Transforms of n points, each of which gives `hop` results. If that is n, there is only one; and
// if n is 0, the terms are summed directly.
struct Frames {
  Index n = 0;
  Index hop = 0;
};

Frames cheapest_frames(const ConvolutionWork& work, const Planning& planning);

// Whether it is a Sparse, a band, or elementwise work on bands that leaves the band narrow.
bool is_mostly_zeros(Expr x);

// About what share of its elements a product multiplies by.
double density_of(Expr x);

// The least even length from there on whose prime factors are at most 7, which are the fast ones.
Index smooth_length(Index least);

}  // namespace lazuli::detail
