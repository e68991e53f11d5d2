#include <lazuli/codegen/steps/calls/blas.hpp>

#include <lazuli/core/text.hpp>

namespace lazuli::detail {

Accesses Geam::accesses() const {
  return {{c.array}, beta.is_zero() ? std::vector{a.array} : std::vector{a.array, b.array}};
}

Index Geam::flops() const {
  const auto scaling = [](const Coefficient& by) { return by.numbers.empty() ? 0 : 1; };
  return m * n * (scaling(alpha) + scaling(beta) + (beta.is_zero() ? 0 : 1)) *
         flops_of(Function::add, type);
}

std::string Gemm::provider(Target target) const {
  const bool takes_tensor_cores = target == Target::cuda && (is_half(type) || is_rounded());
  return takes_tensor_cores ? "cublasLtMatmul" : blas_name(target, computed_type(type), "gemm");
}

Accesses Syrk::accesses() const {
  return {
      {c.array},
      update == Update::rank_k ? std::vector{a.array} : std::vector{a.array, b.array.transposed()},
      !beta.is_zero()};
}

Index Syrk::flops() const {
  return multiply_adds(type, packed_size(n) * k) * (update == Update::rank_2k ? 2 : 1);
}

std::string Syrk::provider(Target target) const {
  const char* of_two = update == Update::product && target == Target::cuda ? "rkx" : "r2k";
  return blas_name(target, type,
                   text(symmetry == Symmetry::hermitian ? "he" : "sy",
                        update == Update::rank_k ? "rk" : of_two));
}

Accesses Trmm::accesses() const {
  return {{c.array},
          side == Side::left ? std::vector{a.matrix.array, b.array}
                             : std::vector{b.array, a.matrix.array}};
}

Index Trmm::flops() const {
  return multiply_adds(type, m * n * (side == Side::left ? m : n)) / (symmetry ? 1 : 2);
}

std::string Trmm::provider(Target target) const {
  const char* symmetric = symmetry == Symmetry::hermitian ? "hemm" : "symm";
  return blas_name(target, type, symmetry ? symmetric : "trmm");
}

std::string Trsm::provider(Target target) const {
  const bool is_vector = target == Target::cpu && side == Side::left && n == 1;
  return blas_name(target, type, is_vector ? "trsv" : "trsm");
}

}  // namespace lazuli::detail
