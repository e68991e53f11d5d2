#include <lazuli/codegen/plan/routine.hpp>

#include <ostream>

namespace lazuli {

std::ostream& operator<<(std::ostream& out, Routine routine) {
  // clang-format off
  switch (routine) {
    case Routine::copy:   return out << "copy";
    case Routine::geam:   return out << "geam";
    case Routine::gemm:   return out << "gemm";
    case Routine::gemv:   return out << "gemv";
    case Routine::ger:    return out << "ger";
    case Routine::spmv:   return out << "spmv";
    case Routine::reduce: return out << "reduce";
    case Routine::chain:  return out << "chain";
    case Routine::fft:    return out << "fft";
    case Routine::fused:  return out << "fused";
    case Routine::pack:   return out << "pack";
    case Routine::unpack: return out << "unpack";
  }
  // clang-format on
  return out;
}

}  // namespace lazuli
