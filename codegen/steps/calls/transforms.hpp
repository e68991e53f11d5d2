// The calls for Fourier transforms. None of them scales its result.
#pragma once

#include <lazuli/codegen/front/flops.hpp>
#include <lazuli/codegen/steps/calls/call.hpp>
#include <lazuli/codegen/steps/shared/valid_range.cuh>

namespace lazuli::detail {

// The library's transform of each column, or of the whole. It works in place if `from` and `to`
// coincide, and a transform to real signals destroys its input.
struct Fft {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  Transform transform;
  Signals signals;
  ArrayRef from;
  ArrayRef to;

  [[nodiscard]] ElementType type() const { return complex_type(from.type); }
  [[nodiscard]] Accesses accesses() const { return {{to}, {from}}; }
  [[nodiscard]] Index flops() const { return std::llround(flops_of(transform, signals)); }
  [[nodiscard]] static std::string provider(Target target) {
    return target == Target::cuda ? "cuFFT" : "Eigen";
  }
};

// A value of a phase's program, and the transform that it goes into.
struct FftInput {
  Value signal;
  Transform transform;
};

// Transforms of `count` columns in one kernel, so only a plan for a GPU has it. A phase's program
// finds the result of the transform before it as accumulator 0. The last phase has the one output.
struct FusedFft {
  static constexpr OnGpu on_gpu = OnGpu::kernel;
  static constexpr bool is_gpu_only = true;

  struct Phase {
    Stage stage;
    device::ValidRange range;
    std::optional<FftInput> input = {};
  };

  ElementType type;  // complex
  Index n;
  Index count;
  std::vector<Phase> phases;

  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const;
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

// Sums the terms of each run of the result that its transform has left non-finite. All three are
// plain arrays of one type.
struct MendConvolution {
  static constexpr OnGpu on_gpu = OnGpu::kernel;

  ArrayRef signal;
  ArrayRef taps;
  ArrayRef result;
  Index run;
  Index top = 0;  // these two say where the result lies in the full convolution
  Index left = 0;

  [[nodiscard]] Index runs() const { return (result.shape().size() + run - 1) / run; }
  // Unless something is spoilt, it reads one element of each run.
  [[nodiscard]] Index bytes() const { return runs() * size_of(result.type); }
  [[nodiscard]] Accesses accesses() const { return {{result}, {signal, taps, result}}; }
  [[nodiscard]] static Index flops() { return 0; }
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

// The types that a transform takes and gives, in the precision of `like`.
ElementType type_taken(Transform transform, ElementType like);
ElementType type_given(Transform transform, ElementType like);

// Whether the library can take the array as it lies.
bool suits_library(const ArrayRef& ref, ElementType type, Axes axes);
bool suits_library(const Fft& call);

inline constexpr Label fused_fft_label{
    Routine::fft, "the signals stay on chip for the work around their transforms"};

}  // namespace lazuli::detail
