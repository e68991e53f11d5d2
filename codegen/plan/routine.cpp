#include <lazuli/codegen/plan/routine.hpp>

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
    case Routine::fused:  return "fused";
    case Routine::pack:   return "pack";
    case Routine::unpack: return "unpack";
    case Routine::stack:  break;
  }
  // clang-format on
  return "stack";
}

std::ostream& operator<<(std::ostream& out, Routine routine) {
  return out << detail::name_of(routine);
}

}  // namespace lazuli
