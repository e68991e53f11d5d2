#include <lazuli/codegen/plan/describe.hpp>

#include <lazuli/codegen/plan/as_written.hpp>
#include <lazuli/codegen/plan/costs.hpp>
#include <lazuli/codegen/plan/generated.hpp>
#include <lazuli/codegen/plan/statement.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

constexpr const char* generated = "generated kernel";

char letter_of(ElementType type) {
  return std::string_view("SDCZ")[static_cast<std::size_t>(type)];
}

std::string cublas(ElementType type, const char* routine) {
  return text("cublas", letter_of(type), routine);
}

std::string on_cuda(const Copy& /*call*/) { return "cudaMemcpy"; }
std::string on_cuda(const Geam& call) { return cublas(call.type, "geam"); }
std::string on_cuda(const Gemm& call) {
  return is_half(call.type) || call.is_rounded() ? "cublasLtMatmul" : cublas(call.type, "gemm");
}
std::string on_cuda(const Gemv& call) { return cublas(call.type, "gemv"); }
std::string on_cuda(const Dot& call) { return cublas(call.type, "dot"); }
std::string on_cuda(const MappedProduct& call) {
  return std::holds_alternative<std::monostate>(call.kernel)
             ? cublas(call.type, detail::name_of(routine_of(call.a.wrapping, Rank::column)))
             : generated;
}
std::string on_cuda(const Substitution& call) {
  const char* routine = call.a.wrapping.scheme == Scheme::packed ? "tpsv" : "tbsv";
  return call.kernel ? generated : cublas(call.type, routine);
}
std::string on_cuda(const SparseProduct& call) { return call.kernel ? generated : "cusparseSpMV"; }
std::string on_cuda(const Syrk& call) {
  constexpr std::array endings{"rk", "rkx", "r2k"};
  return cublas(call.type, call.symmetry == Symmetry::hermitian ? "he" : "sy") +
         endings.at(static_cast<std::size_t>(call.update));
}
std::string on_cuda(const Trmm& call) {
  const char* symmetric = call.symmetry == Symmetry::hermitian ? "hemm" : "symm";
  return cublas(call.type, call.symmetry ? symmetric : "trmm");
}
std::string on_cuda(const Trsm& call) { return cublas(call.type, "trsm"); }
std::string on_cuda(const Factorise& call) {
  constexpr std::array routines{"", "", "potrf", "getrf", "geqrf", "syevd", "gesvd"};
  return text("cusolverDnX", routines.at(static_cast<std::size_t>(call.method)));
}
std::string on_cuda(const Getrs& /*call*/) { return "cusolverDnXgetrs"; }
std::string on_cuda(const Ormqr& call) {
  return text("cusolverDn", letter_of(call.type), is_complex(call.type) ? "unmqr" : "ormqr");
}
std::string on_cuda(const Fft& /*call*/) { return "cuFFT"; }
std::string on_cuda(const BiasedGemm& /*call*/) { return "cublasLtMatmul"; }
std::string on_cuda(const BatchGemm& call) {
  return rounds_to_tf32(call.precision, call.c.type) ? "cublasLtMatmul"
                                                     : "cublasGemmStridedBatchedEx";
}
std::string on_cuda(const BatchSolve& call) {
  if (call.method == device::MemberMethod::cholesky) {
    return text("cusolverDn", letter_of(call.x.type), "potrfBatched");
  }
  return cublas(call.x.type,
                call.method == device::MemberMethod::lu ? "getrfBatched" : "trsmBatched");
}
template <class C>
  requires(TypeList<Check, FusedFft, BatchCopy, MemberPass, ThinProduct, SplitFinish, Pass>::has<C>)
std::string on_cuda(const C& /*call*/) {
  return generated;
}

std::string provider_of(const Call& call, Target target) {
  if (target == Target::cpu) {
    if (std::holds_alternative<Pass>(call)) {
      return "vectorised loops";
    }
    if (std::holds_alternative<BatchCopy>(call) || std::holds_alternative<BatchSolve>(call)) {
      return "loops";
    }
    if (std::holds_alternative<Check>(call)) {
      return "a comparison";
    }
    return std::holds_alternative<Copy>(call) ? "memcpy" : "Eigen";
  }
  return std::visit([](const auto& routine) { return on_cuda(routine); }, call);
}

std::string name_of(const Address& address, Job job) {
  if (address.home == Home::destination) {
    return job.size() == 1 ? "dst" : text("dst", address.slot.assignment);
  }
  if (address.home == Home::temporary) {
    return text("tmp", address.slot.index);
  }
  int distinct = 0;
  std::string name;
  for_each_argument<Argument>(job, [&](Slot slot, const Argument& argument) {
    if (slot == address.slot) {
      name = text("in", distinct);
    }
    if (const auto* region = std::get_if<const Region*>(&argument)) {
      distinct += first_slot_like(job, **region) == slot ? 1 : 0;
    } else if (const auto* matrix = std::get_if<const SparseMatrix*>(&argument)) {
      distinct += first_slot_like(job, **matrix) == slot ? 1 : 0;
    }
  });
  return name;
}

std::vector<Step::Array> arrays_of(const std::vector<Place>& places, Job job) {
  std::vector<Step::Array> arrays;
  for (const Place& place : places) {
    if (!place.is_counter() && place.address.home != Home::replays) {
      const Shape shape = place.distinct_shape();
      arrays.push_back({name_of(place.address, job), shape.rows, shape.cols, shape.count});
    }
  }
  return arrays;
}

}  // namespace

Plan describe(const PlanData& plan, Job job) {
  const Target target = plan.planning.target;
  const bool is_cuda = target == Target::cuda;
  std::vector<Step> steps;
  std::vector<KernelText> kernels;
  for (const StepData& step : plan.steps) {
    steps.push_back({.routine = step.label.routine,
                     .provider = provider_of(step.call, target),
                     .reason = std::string(is_cuda ? step.label.reason : ""),
                     .outputs = arrays_of(step.outputs, job),
                     .inputs = arrays_of(step.inputs, job),
                     .flops = flops_of(step),
                     .bytes = bytes_of(step)});
    if (auto kernel = is_cuda ? generated_kernel(step.call) : std::nullopt) {
      kernels.push_back(std::move(*kernel));
    }
  }
  return {std::move(steps), plan.rewrites, flops_as_written(job), plan.temporary_bytes,
          translation_unit(kernels)};
}

}  // namespace lazuli::detail
