#include <lazuli/codegen/plan/describe.hpp>

#include <lazuli/codegen/plan/costs.hpp>
#include <lazuli/codegen/plan/generated.hpp>
#include <lazuli/codegen/plan/statement.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

constexpr const char* generated = "generated kernel";

std::string cublas(ElementType type, const char* routine) {
  return text("cublas", std::string_view("SDCZ")[static_cast<std::size_t>(type)], routine);
}

std::string on_cuda(const Copy& /*call*/) { return "cudaMemcpy"; }
std::string on_cuda(const Geam& call) { return cublas(call.type, "geam"); }
std::string on_cuda(const Gemm& call) { return cublas(call.type, "gemm"); }
std::string on_cuda(const Gemv& call) { return cublas(call.type, "gemv"); }
std::string on_cuda(const Dot& call) { return cublas(call.type, "dot"); }
std::string on_cuda(const Spmv& call) {
  return call.kernel ? generated : cublas(call.type, "spmv");
}
std::string on_cuda(const Fft& /*call*/) { return "cuFFT"; }
std::string on_cuda(const Pass& /*call*/) { return generated; }

std::string provider_of(const Call& call, Target target) {
  if (target == Target::cpu) {
    return std::holds_alternative<Copy>(call) ? "memcpy" : "Eigen";
  }
  return std::visit([](const auto& routine) { return on_cuda(routine); }, call);
}

std::string name_of(const Address& address, Arguments arguments) {
  switch (address.home) {
    case Home::destination:
      return "dst";
    case Home::temporary:
      return text("tmp", address.slot);
    case Home::operand:
      break;
  }
  int earlier = 0;
  for (std::size_t slot = 0; slot < address.slot; ++slot) {
    if (std::holds_alternative<const Region*>(arguments[slot]) &&
        first_slot_like(arguments, slot) == slot) {
      ++earlier;
    }
  }
  return text("in", earlier);
}

}  // namespace

Plan describe(const PlanData& plan, Arguments arguments, Target target) {
  const auto array = [&](const Place& place) {
    return Step::Array{name_of(place.address, arguments), place.shape().rows, place.shape().cols};
  };
  const bool is_cuda = target == Target::cuda;
  std::vector<Step> steps;
  std::vector<KernelText> kernels;
  for (const StepData& step : plan.steps) {
    steps.push_back({.routine = step.label.routine,
                     .provider = provider_of(step.call, target),
                     .reason = std::string(is_cuda ? step.label.reason : ""),
                     .output = array(step.output),
                     .inputs = {},
                     .flops = flops_of(step),
                     .bytes = bytes_of(step)});
    for (const Place& input : step.inputs) {
      steps.back().inputs.push_back(array(input));
    }
    if (auto kernel = is_cuda ? generated_kernel(step.call) : std::nullopt) {
      kernels.push_back(std::move(*kernel));
    }
  }
  return {std::move(steps), plan.temporary_bytes, translation_unit(kernels)};
}

}  // namespace lazuli::detail
