// The times here are in microseconds, and were measured on an H100.
#include <lazuli/codegen/target/tiling.hpp>

#include <lazuli/codegen/steps/shared/indexing.cuh>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

using device::divide_up;
using Kernel = Tiling::Kernel;

constexpr double kernel_micros = 3;
constexpr double bytes_per_micro = 2.6e6;

// The sizes of the real product that stands for a complex one.
struct RealWork {
  explicit RealWork(const ProductWork& work)
      : reals(is_complex(work.type) ? 2 : 1),
        rows(work.size.result.rows * reals),
        cols(work.size.result.cols),
        count(static_cast<double>(work.size.result.count)),
        chunks(divide_up(work.size.depth * reals, matmul::chunk_terms)),
        lines(static_cast<double>(work.has_one_factor ? cols : rows + cols) * count),
        result_bytes(static_cast<double>(work.size.result.size() * size_of(work.type))),
        is_halved(work.has_half_the_results) {}

  [[nodiscard]] double tiles_of(Index height, Index breadth) const {
    const auto down = static_cast<double>(divide_up(rows, height));
    const auto across = static_cast<double>(divide_up(cols, breadth));
    return count * (is_halved ? (down * across + std::max(down, across)) / 2 : down * across);
  }
  [[nodiscard]] double terms() const { return static_cast<double>(chunks * matmul::chunk_terms); }

  Index reals;
  Index rows;
  Index cols;
  double count;
  Index chunks;
  double lines;  // of both factors
  double result_bytes;
  bool is_halved;
};

double adding_slices(const RealWork& real, Index slices) {
  return slices == 1 ? 0
                     : 2 * kernel_micros +
                           real.result_bytes * static_cast<double>(slices + 3) / bytes_per_micro;
}

double wide_micros(const ProductWork& work, const Tiling& tiling, const Machine& machine) {
  const RealWork real(work);
  const bool is_whole = is_half(work.type);
  const bool is_split = !is_whole && tiling.piece == ElementType::float16;
  const double pairs =
      real.tiles_of(is_whole ? 2 * matmul::wide_lines : matmul::wide_lines, matmul::pair_lines) *
      static_cast<double>(tiling.slices);
  const double waves = std::ceil(2 * pairs / static_cast<double>(machine.multiprocessors));
  const double chunks = static_cast<double>(divide_up(real.chunks, tiling.slices)) *
                        (work.has_triangular_factor && waves > 2 ? 0.6 : 1);
  const double chunk_micros = is_whole ? 0.66 : (is_split ? 1.1 : 2);
  const double storing = (is_whole ? 5 : 3) * (work.has_half_the_results ? 2 : 1);
  const double multiplying = kernel_micros + waves * (chunks * chunk_micros + storing);

  const double elements = real.lines * real.terms();
  const double reading = elements * (is_whole ? 2 : 6) / bytes_per_micro;
  const double cutting = kernel_micros * (is_split ? 3 : 1) +
                         elements * (is_whole ? 4 : (is_split ? 12 : 10)) / bytes_per_micro;
  return (is_whole && work.is_aligned ? 0 : cutting) + std::max(multiplying, reading) +
         adding_slices(real, tiling.slices);
}

double narrow_micros(const ProductWork& work, const Tiling& tiling, const Machine& machine) {
  const RealWork real(work);
  const double tiles = real.tiles_of(matmul::narrow_lines, matmul::narrow_lines);
  const double blocks_each = std::ceil(tiles * static_cast<double>(tiling.slices) /
                                       static_cast<double>(machine.multiprocessors));
  // A block by itself waits for memory, and several take turns at the tensor cores.
  const double factors = work.has_one_factor && tiles == 1 ? 1 : 2;
  const double chunk_micros = factors * std::max(1.2, 0.55 * blocks_each);
  const auto chunks = static_cast<double>(divide_up(real.chunks, tiling.slices));
  return kernel_micros + (chunks + 1) * chunk_micros + adding_slices(real, tiling.slices);
}

double micros_of(const ProductWork& work, const Tiling& tiling, const Machine& machine) {
  return tiling.kernel == Kernel::wide ? wide_micros(work, tiling, machine)
                                       : narrow_micros(work, tiling, machine);
}

// cuBLAS at its best, which it reaches on whole tiles of 32 lines.
double vendor_micros(const ProductWork& work, const Machine& machine) {
  const RealWork real(work);
  const auto padded = [](Index lines) { return static_cast<double>(divide_up(lines, 32) * 32); };
  const auto [result, depth] = work.size;
  const bool saves_half =
      !is_half(work.type) &&
      (work.has_triangular_factor ||
       (work.has_half_the_results && beats_gemm(Routine::syrk, {work.type, result.rows, depth})));
  const double flops = (saves_half ? 1 : 2) * padded(real.rows) * padded(real.cols) * real.count *
                       static_cast<double>(depth * real.reals);
  const double for_halves = work.is_aligned ? 760e6 : 400e6;
  const double rate =
      (is_half(work.type) ? for_halves : 53e6) * static_cast<double>(machine.multiprocessors) / 132;
  const double passes =
      work.bytes_saved == 0 ? 0 : kernel_micros + static_cast<double>(work.bytes_saved) / 3e6;
  return kernel_micros + std::max(flops / rate, real.result_bytes / 3e6) + passes;
}

}  // namespace

Tiling fastest_tiling(const ProductWork& work, const Planning& planning) {
  const Machine& machine = planning.machine;
  const RealWork real(work);
  std::optional<Tiling> best;
  double least = 0;
  const auto consider = [&](Kernel kernel, ElementType piece, double tiles, Index places) {
    // Slices are there to fill the chip, and their sums take memory.
    const auto enough = static_cast<Index>(static_cast<double>(places) / tiles);
    const Index most_slices = real.count > 1 ? 1 : std::clamp<Index>(enough, 1, real.chunks);
    for (Index slices = 1; slices <= most_slices; ++slices) {
      const Tiling tiling{kernel, piece, slices};
      if (const double micros = micros_of(work, tiling, machine); !best || micros < least) {
        best = tiling;
        least = micros;
      }
    }
  };
  const double pairs = real.tiles_of(matmul::wide_lines, matmul::pair_lines);
  if (is_half(work.type)) {
    consider(Kernel::wide, work.type, pairs, machine.multiprocessors);
    return best.value();
  }
  if (machine.forced_kernel != Kernel::wide) {
    consider(Kernel::narrow, ElementType::bfloat16,
             real.tiles_of(matmul::narrow_lines, matmul::narrow_lines),
             4 * machine.multiprocessors);
  }
  if (machine.forced_kernel != Kernel::narrow) {
    const bool may_split = planning.precision == Precision::split &&
                           work.type == ElementType::float32 && real.count == 1;
    if (may_split) {
      consider(Kernel::wide, ElementType::float16, pairs, machine.multiprocessors);
    }
    if (!may_split || !machine.forced_kernel) {
      consider(Kernel::wide, ElementType::bfloat16, pairs, machine.multiprocessors);
    }
  }
  return best.value();
}

bool tiling_beats_vendor(const ProductWork& work, const Planning& planning) {
  const Machine& machine = planning.machine;
  const auto [result, depth] = work.size;
  if (!planning.allows_gpu_kernels() || !machine.has_warpgroups || planning.room == Room::scarce ||
      (real_type(work.type) != ElementType::float32 && !is_half(work.type)) ||
      rounds_to_tf32(planning.precision, work.type) || result.empty() || depth == 0) {
    return false;
  }
  // The kernels count tiles and chunks in 32 bits.
  if (std::max({result.rows, result.cols, result.count, depth}) >= Index{1} << 30) {
    return false;
  }
  // 16-bit factors have no panels, and skip no zeros.
  const bool copies_fit = work.is_aligned || 2 * (result.rows + result.cols + 16) * (depth + 8) <=
                                                 most_product_workspace / 8 * 7;
  if (is_half(work.type) && (result.count > 1 || work.has_triangular_factor || !copies_fit)) {
    return false;
  }
  // The tensor cores' bias is below the rounding errors of a float sum of so many terms.
  constexpr Index least_depth = 128;
  constexpr double margin = 0.92;
  return machine.forced_kernel || ((is_half(work.type) || depth >= least_depth) &&
                                   micros_of(work, fastest_tiling(work, planning), machine) <
                                       margin * vendor_micros(work, machine));
}

}  // namespace lazuli::detail
