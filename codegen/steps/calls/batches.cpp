#include <lazuli/codegen/steps/calls/batches.hpp>

#include <lazuli/core/text.hpp>

namespace lazuli::detail {

std::string BatchGemm::provider(Target target) const {
  if (target == Target::cpu) {
    return own_name(target);
  }
  return is_half(a.type) || rounds_to_tf32(precision, c.type) ? "cublasLtMatmul"
                                                              : "cublasGemmStridedBatchedEx";
}

Accesses BatchSolve::accesses() const {
  const bool factorises_in_x = method == device::BatchMethod::cholesky;
  return {those_present({x, factorises_in_x ? std::nullopt : factors, lists, scratch}),
          those_present({a, b})};
}

Index BatchSolve::flops() const {
  using enum device::BatchMethod;
  const auto [n, columns, count] = x.shape();
  const double factorising =
      method == substitute ? 0
                           : flops_of(method == lu ? Method::lu : Method::cholesky, x.type, {n, n});
  return count * (std::llround(factorising) +
                  (method == cholesky ? 0 : multiply_adds(x.type, n * n * columns)));
}

std::string BatchSolve::provider(Target target) const {
  if (!lists) {
    return own_name(target);
  }
  if (method == device::BatchMethod::cholesky) {
    return text("cusolverDn", letter_of(x.type), "potrfBatched");
  }
  return blas_name(target, x.type,
                   method == device::BatchMethod::lu ? "getrfBatched" : "trsmBatched");
}

Accesses BatchFactorise::accesses() const {
  Accesses all{results, those_present({a, start, a_times_start})};
  std::ranges::copy(each ? each->accesses().outputs : those_present({room}),
                    std::back_inserter(all.outputs));
  return all;
}

Accesses AroundVendor::accesses() const {
  if (phase == Phase::before) {
    return {those_present({vendor.a.array, vendor.info, scales, vendor.pointers}), {whole.a}};
  }
  return {whole.results, {vendor.info, scales, vendor.vector.value()}, true};
}

bool FusedBatch::can_fail() const {
  return std::ranges::any_of(steps, [](const Step& step) {
    return std::holds_alternative<device::BatchMethod>(step.work) ||
           std::holds_alternative<Method>(step.work);
  });
}

Accesses FusedBatch::accesses() const {
  Accesses all;
  for (const Buffer& buffer : buffers) {
    if (buffer.role != Role::kept) {
      (buffer.role == Role::written ? all.outputs : all.inputs).push_back(buffer.array);
    }
  }
  return all;
}

}  // namespace lazuli::detail
