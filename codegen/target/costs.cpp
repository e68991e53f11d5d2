#include <lazuli/codegen/target/costs.hpp>

#include <lazuli/codegen/graph/support.hpp>
#include <lazuli/codegen/target/streaming.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

#include <bit>
#include <limits>

namespace lazuli::detail {
namespace {

// The bytes of reading and writing so many elements once.
double sweep_of(Index elements, ElementType type) {
  return 2 * static_cast<double>(elements) * static_cast<double>(size_of(type));
}

// Where arithmetic bounds a kernel, its measured time is given here as so many sweeps of memory.
Cost direct_cost(const ConvolutionWork& work) {
  // Each number of taps has its own kernel, so there must be few.
  constexpr Index most_taps = 64;
  constexpr double taps_worth_a_sweep = 16;
  if (work.taps > most_taps || work.length > most_lines) {
    return {.launches = std::numeric_limits<double>::infinity()};
  }
  return {1, sweep_of(work.length, work.type) *
                 std::max(1.0, static_cast<double>(work.taps) / taps_worth_a_sweep)};
}

Cost cost_in(Frames frames, const ConvolutionWork& work, const Planning& planning) {
  const Index points = frames.n * device::divide_up(work.length, frames.hop);
  if (is_fused_fft(frames.n, planning)) {
    return {2, (frames.n <= 2048 ? 1.15 : 1.5) * sweep_of(points, complex_type(work.type))};
  }
  // Padding, filtering and cutting take a sweep each, and a transform more the longer it is.
  const double for_each = 1 + (frames.n > (1 << 14) ? 1 : 0) + (frames.n > (1 << 21) ? 1 : 0);
  return {10, (3 + 2 * for_each) * sweep_of(points, work.type) +
                  (1 + for_each) * sweep_of(frames.n, work.type)};
}

// How fast a step's arithmetic is, beside that in float.
double relative_rate(const StepData& step, const Machine& machine) {
  const std::vector<ArrayRef>& arrays = step.inputs.empty() ? step.outputs : step.inputs;
  const ElementType type = arrays.empty() ? ElementType::float32 : arrays.back().type;
  const bool is_tiled = std::holds_alternative<TiledProduct>(step.call);
  if (machine.is_gpu() && (is_tiled || step.label.routine == Routine::gemm)) {
    if (is_half(type)) {
      return tensor_core_gain;
    }
    return is_tiled ? tiled_float_gain : 1;  // the tensor cores make double as fast as float
  }
  const auto* loop = std::get_if<LoopKernel>(&step.call);
  return (is_double_precision(type) ? 0.5 : 1) *
         (loop != nullptr && loop->body.has_pairs() ? rate_of_pairs : 1);
}

// The vendor's getrs launches about as many kernels as our own steps for it do.
double launches_in(const StepData& step, const Machine& machine) {
  return machine.is_gpu() && std::holds_alternative<Getrs>(step.call) ? 5 : 1;
}

}  // namespace

Index smooth_length(Index least) {
  auto best =
      static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(std::max<Index>(least, 2))));
  for (Index sevens = 2; sevens < best; sevens *= 7) {
    for (Index fives = sevens; fives < best; fives *= 5) {
      for (Index threes = fives; threes < best; threes *= 3) {
        const auto twos =
            std::bit_ceil(static_cast<std::uint64_t>(device::divide_up(least, threes)));
        best = std::min(best, threes * static_cast<Index>(twos));
      }
    }
  }
  return best;
}

Estimate::Estimate(const Steps& plan, const Machine& machine) : noise(machine.launch_micros / 4) {
  for (const StepData& step : plan.steps) {
    const auto own = static_cast<double>(step.flops());
    const Cost cost{launches_in(step, machine), static_cast<double>(step.bytes()),
                    own / relative_rate(step, machine)};
    flops += own;
    const auto* streamed = std::get_if<StreamedProduct>(&step.call);
    micros += streamed != nullptr
                  ? std::max(micros_of(*streamed, machine), Cost{1, cost.bytes}.micros_on(machine))
                  : cost.micros_on(machine);
    largest_temporary = std::max(largest_temporary, step.largest_temporary());
  }
}

bool is_mostly_zeros(Expr x) {
  const std::optional<Bandwidth> band = x.band();
  return is_band_or_sparse(x) || (band && !is_diagonal(kind_of(x)) &&
                                  is_worth_band_storage(x.shape(), band->below + 1 + band->above));
}

double density_of(Expr x) {
  if (!is_mostly_zeros(x) && !is_sparse_formula(x)) {
    return 1;
  }
  const std::optional<Bandwidth> band = x.band();
  const Index elements = band ? (band->below + 1 + band->above) * x.shape().cols
                              : x.support().value().entries(x.shape());
  return std::min(1.0, static_cast<double>(elements) /
                           static_cast<double>(std::max<Index>(x.shape().size(), 1)));
}

Frames cheapest_frames(const ConvolutionWork& work, const Planning& planning) {
  Frames best;
  double least = direct_cost(work).micros_on(planning.machine);
  const auto consider = [&](Frames frames) {
    if (const double micros = cost_in(frames, work, planning).micros_on(planning.machine);
        micros < least) {
      least = micros;
      best = frames;
    }
  };
  const Index smooth = smooth_length(work.length);
  consider({smooth, smooth});
  // Whole cache lines, so that every frame is aligned.
  const Index overlap = device::divide_up(std::max<Index>(work.taps - 1, 1), 32) * 32;
  for (Index n = shortest_fused; n / 2 < std::max(work.length, shortest_fused); n *= 2) {
    if (n >= work.length) {
      consider({n, n});
    } else if (n > overlap) {
      consider({n, n - overlap});
    }
  }
  return best;
}

}  // namespace lazuli::detail
