#include <lazuli/codegen/steps/calls/solver.hpp>

#include <lazuli/core/text.hpp>

namespace lazuli::detail {

std::string Factorise::provider(Target target) const {
  const bool is_cuda = target == Target::cuda;
  const char* hermitian = is_complex(type) && !is_cuda ? "heevd" : "syevd";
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
