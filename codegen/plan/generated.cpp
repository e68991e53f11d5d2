#include <lazuli/codegen/plan/generated.hpp>

namespace lazuli::detail {

Accessor accessor_for(const Place& place) {
  if (place.is_counter()) {
    return Accessor::counter;
  }
  if (place.packed) {
    return place.packed == upper ? Accessor::packed_upper : Accessor::packed_lower;
  }
  if (place.strided.row_stride == 0) {
    return Accessor::repeated;
  }
  if (place.strided.row_stride == 1) {
    return Accessor::contiguous;
  }
  const bool along_rows = place.shape().cols > 1 && place.strided.col_stride == 1;
  return along_rows ? Accessor::transposed : Accessor::strided;
}

KernelStage kernel_of(const Stage& stage) {
  KernelStage kernel{stage.program, {}, {}, stage.results};
  for (const Place& input : stage.inputs) {
    kernel.inputs.push_back({input.type, accessor_for(input), input.distinct_shape().size() == 1});
  }
  for (const Place& output : stage.outputs) {
    kernel.outputs.push_back({output.type, accessor_for(output)});
  }
  return kernel;
}

PassKernel kernel_of(const Pass& pass) {
  return {pass.patch, kernel_of(pass.body), pass.keep, pass.accumulators, kernel_of(pass.finish)};
}

std::optional<KernelText> generated_kernel(const Call& call) {
  if (const auto* pass = std::get_if<Pass>(&call)) {
    return print(kernel_of(*pass));
  }
  if (const auto* syrk = std::get_if<Syrk>(&call)) {
    return print(MirrorKernel{syrk->type, syrk->symmetry});
  }
  if (std::holds_alternative<Check>(call)) {
    return print(CheckKernel{});
  }
  const auto* spmv = std::get_if<Spmv>(&call);
  return spmv != nullptr && spmv->kernel ? std::optional(print(*spmv->kernel)) : std::nullopt;
}

}  // namespace lazuli::detail
