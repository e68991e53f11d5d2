#include <lazuli/codegen/steps/calls/solver.hpp>

#include <lazuli/core/text.hpp>

namespace lazuli::detail {

Accesses Factorise::accesses() const {
  return {those_present({a.array, info, non_finite, vector, u, v_adjoint, row_scales}),
          those_present({pointers}), true};
}

std::string Factorise::provider(Target target) const {
  if (pointers) {
    return blas_name(target, type, "getrfBatched");
  }
  const bool is_cuda = target == Target::cuda;
  const char* of_one = is_complex(type) && !is_cuda ? "heevd" : "syevd";
  const char* hermitian = count() > 1 ? "syevBatched" : of_one;
  const char* singular = is_cuda ? "gesvd" : "gesdd";
  const std::array routines{"",        "",        "potrf",  "getrf",  "geqrf",
                            hermitian, hermitian, singular, singular, "geev"};
  const char* routine = routines.at(static_cast<std::size_t>(method));
  return is_cuda ? text("cusolverDnX", routine) : lapacke_name(type, routine);
}

std::string Ormqr::provider(Target target) const {
  const char* routine = is_complex(type) ? "unmqr" : "ormqr";
  return target == Target::cuda ? text("cusolverDn", letter_of(type), routine)
                                : lapacke_name(type, routine);
}

}  // namespace lazuli::detail
