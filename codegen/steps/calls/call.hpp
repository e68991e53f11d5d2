// What every call has. A call is plain data, and none of its sizes is 0.
#pragma once

#include <lazuli/codegen/front/plan.hpp>
#include <lazuli/codegen/steps/stage.hpp>

#include <bit>
#include <concepts>
#include <string>
#include <vector>

namespace lazuli::detail {

// What runs a call on a GPU.
enum class OnGpu : std::uint8_t {
  vendor,
  kernel,
  either,  // the kernel, if the call has chosen one
  both,    // the vendor's routine, with kernels before or after it
  never,   // a plan for a GPU has other calls instead
};

// The arrays that a call touches. The order of steps, the hazards and the lifetimes of temporaries
// all follow from these.
struct Accesses {
  std::vector<ArrayRef> outputs;
  std::vector<ArrayRef> inputs;
  bool reads_outputs = false;  // as a solve does, or a product with a beta

  void add(const Stage& stage);
};

// The provider is what `explain` says that the call runs as.
template <class C>
concept IsCall = requires(const C& call) {
  { C::on_gpu } -> std::convertible_to<OnGpu>;
  { call.accesses() } -> std::same_as<Accesses>;
  { call.flops() } -> std::same_as<Index>;
  { call.provider(Target::cpu) } -> std::same_as<std::string>;
};

// Such a call stands for several others, which a plan for the CPU has instead.
template <class C>
concept GpuOnly = C::is_gpu_only;

// These give "cublasSgemm" or "cblas_sgemm", "LAPACKE_sgetrf", and the name of our own code.
std::string blas_name(Target target, ElementType type, std::string_view routine);
std::string lapacke_name(ElementType type, std::string_view routine);
std::string own_name(Target target, std::string_view on_cpu = "loops");

// The letter of a BLAS type: S, D, C or Z.
char letter_of(ElementType type);

constexpr Index power_of_two_from(Index size) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(size)));
}
constexpr Index power_of_two_up_to(Index size) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(size)));
}

std::vector<ArrayRef> those_present(std::initializer_list<std::optional<ArrayRef>> arrays);

}  // namespace lazuli::detail
