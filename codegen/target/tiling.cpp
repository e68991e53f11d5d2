// The times here are in microseconds. They were fitted to 740 random products on an H100, where
// nine in ten take at most 1.17 times their estimate.
#include <lazuli/codegen/target/tiling.hpp>

#include <lazuli/codegen/steps/shared/indexing.cuh>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

using device::divide_up;
using Kernel = Tiling::Kernel;

constexpr double bytes_per_micro = 2.7e6;

// The sizes of the real product that stands for a complex one.
struct RealWork {
  explicit RealWork(const ProductWork& work)
      : reals(is_complex(work.type) ? 2 : 1),
        rows(work.size.result.rows * reals),
        cols(work.size.result.cols),
        count(static_cast<double>(work.size.result.count)),
        chunks(divide_up(work.size.depth * reals, matmul::chunk_terms)),
        result_bytes(static_cast<double>(work.size.result.size() * size_of(work.type))),
        is_halved(work.has_half_the_results),
        has_one_factor(work.has_one_factor) {}

  [[nodiscard]] double tiles_of(Index height, Index breadth) const {
    const auto down = static_cast<double>(divide_up(rows, height));
    const auto across = static_cast<double>(divide_up(cols, breadth));
    return count * (is_halved ? (down * across + std::max(down, across)) / 2 : down * across);
  }
  // Of both factors, with their lines rounded up to a multiple.
  [[nodiscard]] double elements(Index multiple) const {
    const Index lines =
        (has_one_factor ? 0 : divide_up(rows, multiple)) + divide_up(cols, multiple);
    return count * static_cast<double>(lines * multiple) *
           static_cast<double>(chunks * matmul::chunk_terms);
  }

  Index reals;
  Index rows;
  Index cols;
  double count;
  Index chunks;
  double result_bytes;
  bool is_halved;
  bool has_one_factor;
};

double adding_slices(const RealWork& real, Index slices) {
  const double sum_bytes = static_cast<double>(real.rows * real.cols) * sizeof(float);
  return slices == 1 ? 0 : 6 + sum_bytes * static_cast<double>(slices + 3) / 3.2e6;
}

struct WideRates {
  Index left_lines;
  double to_start;
  double for_a_chunk;
  double to_store_a_tile;
  double piece_bytes;  // of each element
};

WideRates wide_rates(ElementType type, ElementType piece) {
  if (is_half(type)) {
    return {Index{2} * matmul::wide_lines, 4, 0.68, 4, 2};
  }
  return piece == ElementType::float16 ? WideRates{matmul::wide_lines, 18, 1.2, 7, 4}
                                       : WideRates{matmul::wide_lines, 9, 2, 4.5, 6};
}

// Cutting the factors, or copying 16-bit ones that the copy engine cannot read.
double preparing(const ProductWork& work, const RealWork& real, ElementType piece) {
  if (is_half(work.type)) {
    return work.alignment >= widest_access ? 0 : 11 + 4 * real.elements(1) / 2.1e6;
  }
  const double reads = piece == ElementType::float16 ? 2 : 1;  // one is for the scales
  return (reads * sizeof(float) * real.elements(1) +
          wide_rates(work.type, piece).piece_bytes * real.elements(matmul::wide_lines)) /
         bytes_per_micro;
}

double wide_micros(const ProductWork& work, const Tiling& tiling, const Machine& machine) {
  const RealWork real(work);
  const WideRates rates = wide_rates(work.type, tiling.piece);
  const double tiles_each = 2 * real.tiles_of(rates.left_lines, matmul::pair_lines) *
                            static_cast<double>(tiling.slices) /
                            static_cast<double>(machine.multiprocessors);
  // Tiles that differ in cost do not run in waves.
  const bool are_alike = !work.has_half_the_results && !work.has_triangular_factor;
  const double waves = are_alike ? std::ceil(tiles_each) : std::max(1.0, tiles_each + 0.5);
  const double whole_depths = work.has_triangular_factor ? std::max(1.0, 0.55 * waves) : waves;
  const double multiplying = whole_depths *
                                 static_cast<double>(divide_up(real.chunks, tiling.slices)) *
                                 rates.for_a_chunk +
                             waves * rates.to_store_a_tile * (work.has_half_the_results ? 2 : 1);
  const double reading = rates.piece_bytes *
                         real.elements(is_half(work.type) ? 1 : matmul::wide_lines) /
                         bytes_per_micro;
  return rates.to_start + preparing(work, real, tiling.piece) + std::max(multiplying, reading) +
         adding_slices(real, tiling.slices);
}

double narrow_micros(const ProductWork& work, const Tiling& tiling, const Machine& machine) {
  const RealWork real(work);
  const double tiles = real.tiles_of(matmul::narrow_lines, matmul::narrow_lines);
  const double blocks_each = std::ceil(tiles * static_cast<double>(tiling.slices) /
                                       static_cast<double>(machine.multiprocessors));
  // The blocks of a multiprocessor wait for memory together, and take turns at the rest.
  const double waits = std::ceil(blocks_each / matmul::narrow_blocks);
  const double factors = work.has_one_factor && tiles == 1 ? 1 : 2;
  const auto chunks = static_cast<double>(divide_up(real.chunks, tiling.slices));
  return 3.6 + (chunks + 0.45) * (1.5 * waits + 0.5 * factors * blocks_each) +
         adding_slices(real, tiling.slices);
}

double micros_of(const ProductWork& work, const Tiling& tiling, const Machine& machine) {
  return tiling.kernel == Kernel::wide ? wide_micros(work, tiling, machine)
                                       : narrow_micros(work, tiling, machine);
}

// With one wave of blocks, it takes little more than half of cuBLAS's time. With two it loses.
bool takes_small_tiles(const ProductWork& work, const Machine& machine) {
  const double tiles = RealWork(work).tiles_of(matmul::small_rows, matmul::small_cols);
  return work.type == ElementType::float32 && work.size.result.count == 1 &&
         work.size.depth <= matmul::small_terms && !work.has_half_the_results &&
         !work.has_triangular_factor &&
         (machine.forced_kernel
              ? machine.forced_kernel == Kernel::small
              : tiles <= static_cast<double>(machine.multiprocessors) &&
                    std::min(work.size.result.rows, work.size.result.cols) >= matmul::small_cols);
}

double vendor_flops_per_micro(const ProductWork& work) {
  if (is_half(work.type)) {
    if (work.alignment >= widest_access) {
      return 760e6;
    }
    return work.alignment > 2 ? 260e6 : 140e6;
  }
  if (work.has_triangular_factor) {
    return 77e6;  // counting its zeros
  }
  const bool is_syrk =
      work.has_half_the_results &&
      beats_gemm(Routine::syrk, {work.type, work.size.result.rows, work.size.depth});
  return is_syrk ? 106e6 : 53e6;
}

// cuBLAS at its best, which it reaches on whole tiles. Its usual time is longer, but
// depends on the shape in ways that cannot be foreseen.
double vendor_micros(const ProductWork& work, const Machine& machine) {
  const RealWork real(work);
  const auto padded = [&](Index lines) {
    const Index tile = lines <= 32 || is_complex(work.type) ? 32 : 64;
    return static_cast<double>(divide_up(lines, tile) * tile * real.reals);
  };
  const auto [result, depth] = work.size;
  const double flops =
      2 * padded(result.rows) * padded(result.cols) * real.count * static_cast<double>(depth);
  const double rate =
      vendor_flops_per_micro(work) * static_cast<double>(machine.multiprocessors) / 132;
  const double passes = work.bytes_saved == 0 ? 0 : 3 + static_cast<double>(work.bytes_saved) / 3e6;
  return 5 + std::max(flops / rate, real.result_bytes / 3e6) + passes;
}

bool kernels_accept(const ProductWork& work) {
  const auto [result, depth] = work.size;
  // The kernels count tiles and chunks in 32 bits.
  if (result.empty() || depth == 0 ||
      std::max({result.rows, result.cols, result.count, depth}) >= Index{1} << 30) {
    return false;
  }
  if (!is_half(work.type)) {
    return real_type(work.type) == ElementType::float32;
  }
  // 16-bit factors have no panels, and skip no zeros. A single line has no layout to copy it by.
  const bool copies_fit =
      work.alignment >= widest_access ||
      2 * (result.rows + result.cols + 16) * (depth + 8) <= most_piece_bytes / result.count;
  return !work.has_triangular_factor && copies_fit &&
         std::min({result.rows, result.cols, depth}) > 1;
}

// A vector, and a sum of a few outer products, are a loop's work.
bool may_gain(const ProductWork& work) {
  const auto [result, depth] = work.size;
  if (is_half(work.type)) {
    return depth > deepest_product_in_a_triangle &&
           (work.bytes_saved > 0 || (work.alignment < widest_access && result.count == 1));
  }
  // The tensor cores' bias is below the rounding errors of a float sum of so many terms.
  constexpr Index least_depth = 160;
  return depth >= least_depth && std::min(result.rows, result.cols) > 1;
}

}  // namespace

Tiling fastest_tiling(const ProductWork& work, const Planning& planning) {
  const Machine& machine = planning.machine;
  if (takes_small_tiles(work, machine)) {
    return {Kernel::small, work.type};
  }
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
             matmul::narrow_blocks * machine.multiprocessors);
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
  if (!planning.allows_gpu_kernels() || !machine.has_warpgroups || planning.room == Room::scarce ||
      rounds_to_tf32(planning.precision, work.type) || !kernels_accept(work)) {
    return false;
  }
  constexpr double margin = 0.95;
  return machine.forced_kernel ||
         (may_gain(work) && (takes_small_tiles(work, machine) ||
                             micros_of(work, fastest_tiling(work, planning), machine) <
                                 margin * vendor_micros(work, machine)));
}

}  // namespace lazuli::detail
