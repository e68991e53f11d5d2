// The figures here were measured on an H100.
#include <lazuli/codegen/target/spectra.hpp>

#include <lazuli/codegen/target/solving.hpp>

namespace lazuli::detail {

using device::divide_up;

namespace {

constexpr Index largest_cluster = 8;

// Many members want few lanes, whose sums take little time. A few members need the threads.
std::optional<RegisterSweeps> sweeps_of_cluster(ElementType type, Shape members, Index rows_below,
                                                Index blocks, const Machine& machine) {
  const Index waves = divide_up(members.count * blocks, machine.multiprocessors);
  const bool is_narrow = waves > 1 && members.rows <= (is_double_precision(type) ? 64 : 56);
  const Index in_a_cluster = waves == 1 && blocks == largest_cluster ? 32 : 16;
  const Index least = blocks == 1 ? 8 : in_a_cluster;
  const Index for_height = power_of_two_up_to(std::clamp<Index>(members.rows / 16, least, 32));
  const Index pairs = divide_up(std::max<Index>(members.cols / 2, 1), blocks);
  for (Index width = is_narrow ? 4 : for_height; width <= 32; width *= 2) {
    const Index threads = divide_up(pairs * width, 32) * 32;
    const Index upper = divide_up(members.rows, width);
    const Index lower = divide_up(rows_below, width);
    const Index registers = 32 + (2 * upper + lower) * size_of(type) / 4;
    const Index resident = std::min({(1 << 16) / (threads * registers), waves, Index{4}});
    const RegisterSweeps sweeps{width, threads / width,          upper,
                                lower, static_cast<int>(blocks), static_cast<int>(resident)};
    if (threads <= 1024 && registers <= 200 && resident > 0 &&
        sweeps.shared_bytes(type) + fixed_shared_bytes <= machine.shared_bytes) {
      return sweeps;
    }
  }
  return std::nullopt;
}

}  // namespace

// All but Jacobi's method do more arithmetic than the vendor's, and end with its `eigh`.
bool has_own_svd(ElementType type, Shape shape, const Planning& planning) {
  const Machine& machine = planning.machine;
  const Index fewest_columns = size_of(type) == 16 ? 33 : 32;
  return planning.allows_gpu_kernels() && shape.cols >= fewest_columns &&
         (machine.is_fast_in_double || !is_double_precision(type)) &&
         (!machine.quirks.syevd_has_a_limit || shape.cols < 1 << 15);
}

SvdMethod fastest_svd(ElementType type, Shape shape, const Planning& planning) {
  if (shape.cols <= most_columns_for_jacobi) {
    return shape.rows <= most_columns_for_jacobi ? SvdMethod::jacobi : SvdMethod::qr;
  }
  if (!is_double_precision(type) && planning.machine.is_fast_in_double &&
      planning.room == Room::ample) {
    return SvdMethod::gram;
  }
  return shape.rows > 2 * shape.cols ? SvdMethod::qr : SvdMethod::polar;
}

// It has a third of the steps, but each has a factorisation and two substitutions.
bool suits_halley(ElementType type, Shape shape) {
  return shape.cols > (is_complex(type) ? 1900 : 3600);
}

// Past this the estimate of the vectors runs out of registers.
bool beats_batched_eigh(ElementType type, Index order, const Planning& planning) {
  return planning.allows_gpu_kernels() &&
         order <= (size_of(type) == 4 ? most_columns_for_jacobi : 104);
}

// A cluster's rounds take longer, which only long columns and idle multiprocessors make up for.
std::optional<RegisterSweeps> sweeps_in_registers(ElementType type, Shape members, Index rows_below,
                                                  const Machine& machine) {
  const Index most = machine.has_warpgroups && members.cols > 48 ? largest_cluster : 1;
  // Clusters cannot use every multiprocessor.
  const Index idle = power_of_two_up_to(
      std::clamp<Index>(machine.multiprocessors * 7 / 8 / members.count, 1, most));
  const bool spreads = idle == largest_cluster || (members.cols > 64 && idle > 2);
  for (Index blocks = spreads ? idle : 1; blocks <= most; blocks *= 2) {
    if (const auto sweeps = sweeps_of_cluster(type, members, rows_below, blocks, machine)) {
      return sweeps;
    }
  }
  return std::nullopt;
}

// With many members it saves less, and an `eigh` has only half of an SVD's sweeps to save.
bool pays_to_estimate(Method method, Shape members, const Machine& machine) {
  const bool are_many = members.count > 2 * machine.multiprocessors;
  return members.cols > (are_many && method == Method::eigh ? 56 : 32);
}

// A column that leaves its team's registers goes to the cache, and narrow teams have more of those.
EstimateTeams teams_for_estimate(const EstimateVectors& call, const Machine& machine) {
  const auto [n, cols, count] = call.vectors.shape();
  const Index waves = divide_up(count, machine.multiprocessors);
  const Index width = waves > 1 || n > 112 ? 4 : 8;
  const Index order = EstimateVectors::padded(n);
  const Index registers = 40 + order / width * size_of(call.vectors.type) / 4;
  const Index fitting = (1 << 16) / (order * width * registers);
  return {width, static_cast<int>(std::clamp<Index>(fitting, 1, waves))};
}

}  // namespace lazuli::detail
