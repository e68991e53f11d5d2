// The measured thresholds of the spectra of large members, and the sizes of their kernels.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// A batch's SVD is Jacobi's method in a block, and else the vendor's routine on each member.
inline constexpr Index most_columns_for_jacobi = 128;
constexpr bool suits_jacobi(Shape members) {
  return members.cols <= most_columns_for_jacobi &&
         (members.rows <= most_columns_for_jacobi ||
          members.rows * members.cols * members.cols <= members.count << 19);
}

// Whether one of these methods beats the vendor's SVD of one matrix, which is not wide.
bool has_own_svd(ElementType type, Shape shape, const Planning& planning);
enum class SvdMethod : std::uint8_t { jacobi, qr, gram, polar };
SvdMethod fastest_svd(ElementType type, Shape shape, const Planning& planning);
// Whether Halley's iteration finds the polar factor sooner than Newton and Schulz's.
bool suits_halley(ElementType type, Shape shape);

// Jacobi's method finds the eigenvectors of members that are too large for registers.
bool beats_batched_eigh(ElementType type, Index order, const Planning& planning);

// The arguments of device::OddEvenSweeps, and the blocks that a multiprocessor has registers for.
struct RegisterSweeps {
  Index width;
  Index teams;
  Index upper;
  Index lower;
  int cluster_blocks;
  int resident_blocks;

  [[nodiscard]] Index shared_bytes(ElementType type) const {
    return (upper + lower) * (teams + 1) * width * size_of(type);
  }
};
// There are none if the members, with so many more rows below them, are too large.
std::optional<RegisterSweeps> sweeps_in_registers(ElementType type, Shape members, Index rows_below,
                                                  const Machine& machine);

// Whether Jacobi's method should start from an estimate of the vectors.
bool pays_to_estimate(Method method, Shape members, const Machine& machine);

struct EstimateTeams {
  Index width;
  int resident_blocks;
};
EstimateTeams teams_for_estimate(const EstimateVectors& call, const Machine& machine);

}  // namespace lazuli::detail
