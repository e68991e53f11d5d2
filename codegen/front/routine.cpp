#include <lazuli/codegen/front/routine.hpp>

#include <ostream>

namespace lazuli {

const char* detail::name_of(Routine routine) {
  // clang-format off
  switch (routine) {
    case Routine::copy:   return "copy";
    case Routine::geam:   return "geam";
    case Routine::gemm:   return "gemm";
    case Routine::gemv:   return "gemv";
    case Routine::ger:    return "ger";
    case Routine::spmv:   return "spmv";
    case Routine::reduce: return "reduce";
    case Routine::chain:  return "chain";
    case Routine::fft:    return "fft";
    case Routine::shift:  return "shift";
    case Routine::conv:   return "conv";
    case Routine::fused:  return "fused";
    case Routine::pack:   return "pack";
    case Routine::unpack: return "unpack";
    case Routine::trmm:   return "trmm";
    case Routine::trmv:   return "trmv";
    case Routine::symm:   return "symm";
    case Routine::symv:   return "symv";
    case Routine::hemv:   return "hemv";
    case Routine::tpmv:   return "tpmv";
    case Routine::hpmv:   return "hpmv";
    case Routine::gbmv:   return "gbmv";
    case Routine::tbmv:   return "tbmv";
    case Routine::sbmv:   return "sbmv";
    case Routine::hbmv:   return "hbmv";
    case Routine::csrmv:  return "csrmv";
    case Routine::syrk:   return "syrk";
    case Routine::syr2k:  return "syr2k";
    case Routine::solve:  return "solve";
    case Routine::det:    return "det";
    case Routine::chol:   return "chol";
    case Routine::lu:     return "lu";
    case Routine::qr:     return "qr";
    case Routine::eigh:   return "eigh";
    case Routine::svd:    return "svd";
    case Routine::batch:  return "batch";
    case Routine::check:  return "check";
    case Routine::stack:  break;
  }
  // clang-format on
  return "stack";
}

std::ostream& operator<<(std::ostream& out, Routine routine) {
  return out << detail::name_of(routine);
}

}  // namespace lazuli
