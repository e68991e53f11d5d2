#include <lazuli/codegen/steps/calls/solver.hpp>

#include <lazuli/core/text.hpp>

namespace lazuli::detail {

Factorise Factorise::members(Index first, Index how_many) const {
  const auto cut = [&](ArrayRef& array) {
    array = array.shifted(first * array.strided.batch_stride);
    array.strided.shape.count = how_many;
  };
  Factorise some = *this;
  some.info.address.offset += first * Index{sizeof(int)};
  some.info.strided.shape.rows = device::divide_up(how_many, 2);
  cut(some.a.array);
  some.a.address = some.a.array.address;
  for (std::optional<ArrayRef>* array : {&some.vector, &some.u, &some.v_adjoint}) {
    if (*array) {
      cut(**array);
    }
  }
  return some;
}

Accesses Factorise::accesses() const {
  return {those_present({a.array, info, non_finite, vector, u, v_adjoint, row_scales}),
          those_present({pointers}), true};
}

std::string Factorise::provider(Target target) const {
  if (pointers) {
    return blas_name(target, type, "getrfBatched");
  }
  const char* routine = entry_of(method).routine;
  if (target == Target::cuda) {
    const bool is_batched = finds_hermitian_spectrum(method) && count() > 1;
    return text("cusolverDnX", is_batched ? "syevBatched" : routine);
  }
  if (finds_singular_values(method)) {
    return lapacke_name(type, "gesdd");
  }
  return lapacke_name(type,
                      finds_hermitian_spectrum(method) && is_complex(type) ? "heevd" : routine);
}

std::string Ormqr::provider(Target target) const {
  const char* routine = is_complex(type) ? "unmqr" : "ormqr";
  return target == Target::cuda ? text("cusolverDn", letter_of(type), routine)
                                : lapacke_name(type, routine);
}

}  // namespace lazuli::detail
