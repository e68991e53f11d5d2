#include <lazuli/codegen/target/thresholds.hpp>

#include <algorithm>
#include <array>
#include <lazuli/codegen/steps/shared/indexing.cuh>
#include <limits>

namespace lazuli::detail {
namespace {

enum class Devices : std::uint8_t { both, gpu };

struct Replacement {
  Routine routine;
  bool (*applies)(const Work& work);
  std::string_view reason;
  Devices on = Devices::both;
};

bool always(const Work& /*work*/) { return true; }

bool is_complex_result(const Work& work) { return is_complex(work.type); }

// A small sum takes one launch either way, and the vendor's needs no compiling.
bool is_large(const Work& work) { return work.shape.size() >= (1 << 16); }

bool is_large_and_thin(const Work& work) {
  return is_large(work) && (work.shape.rows < 32 || work.shape.cols < 16);
}

bool is_large_and_unaligned(const Work& work) { return is_large(work) && !work.is_aligned; }

bool is_middling(const Work& work) {
  return work.shape.size() > (1 << 14) && work.shape.size() <= (1 << 18);
}

// On a huge matrix, cuBLAS's lead is more than a small loop costs. It leads across memory, and
// along it where many sums read a vector that is too long for the first-level cache.
bool saves_a_kernel(const Work& work) {
  const bool rereads_a_long_vector =
      work.depth * size_of(work.type) > 128 << 10 && work.shape.size() >= 256 * work.depth;
  return work.saves_a_kernel && ((work.is_transposed && !rereads_a_long_vector) ||
                                 work.shape.size() * size_of(work.type) < 64 << 20);
}

constexpr std::string_view slow_on_triangles = "cuBLAS reads a triangle well below memory speed";
constexpr std::string_view slow_on_bands = "cuBLAS takes time quadratic in the order of a band";

constexpr std::array replacements{
    Replacement{Routine::geam, is_complex_result,
                "cuBLAS multiplies by a complex 1, which turns an infinity into NaN"},
    Replacement{Routine::geam, is_large_and_thin,
                "cuBLAS leaves most of each tile idle on vectors and thin matrices"},
    Replacement{Routine::geam, is_large_and_unaligned,
                "cuBLAS is slower where columns do not start on 16 bytes", Devices::gpu},
    Replacement{Routine::gemv, saves_a_kernel, "one kernel, with the arithmetic that follows"},
    Replacement{Routine::gemv, is_middling, "cuBLAS takes up to three times as long at this size",
                Devices::gpu},
    Replacement{Routine::ger, always, "one pass, where cuBLAS needs another unless beta is 1"},
    Replacement{Routine::reduce, always, "one kernel, with the arithmetic on both sides"},
    Replacement{Routine::trmv, always, slow_on_triangles},
    Replacement{Routine::symv, always, slow_on_triangles},
    Replacement{Routine::hemv, always, slow_on_triangles},
    Replacement{Routine::tpmv, always, slow_on_triangles},
    Replacement{Routine::spmv, always, slow_on_triangles},
    Replacement{Routine::hpmv, always, slow_on_triangles},
    Replacement{Routine::gbmv, always, slow_on_bands},
    Replacement{Routine::tbmv, always, slow_on_bands},
    Replacement{Routine::sbmv, always, slow_on_bands},
    Replacement{Routine::hbmv, always, slow_on_bands},
    Replacement{Routine::solve, always, "cuBLAS's substitutions take longer"},
    Replacement{Routine::csrmv, always, "one launch, which shares uneven rows out evenly"},
};

struct Range {
  Index least;
  Index most = std::numeric_limits<Index>::max();

  [[nodiscard]] constexpr bool has(Index size) const { return least <= size && size <= most; }
};

enum class Types : std::uint8_t { all, not_float };

struct Lead {
  Routine routine;
  Range order;
  Range other;
  Types types = Types::all;
};

// A small call wins by its launch, which costs the host less than gemm's. A large one wins once
// half the tiles still fill the chip. Between them gemm wins, on tall, thin matrices by hundreds of
// times. syr2k is measured against one gemm and a sum.
constexpr std::array small_leads{
    Lead{Routine::syrk, {2, 512}, {2, 32}},
    Lead{Routine::syr2k, {2, 512}, {2, 32}, Types::not_float},
};
constexpr std::array large_leads{
    Lead{Routine::syrk, {2048}, {1024}},
    Lead{Routine::syrk, {3000}, {256}},
    Lead{Routine::syr2k, {4096}, {256}, Types::not_float},
};

// cuBLAS has the tensor cores for these, and our kernel does not.
bool is_large_and_double(const StructuredWork& work) {
  return real_type(work.type) == ElementType::float64 &&
         work.order * work.other >= (work.order > 64 ? 1 << 16 : 1 << 22);
}

}  // namespace

// Neither adds to its target, and the loop that would is worth it only for a large product.
bool beats_gemm(Routine routine, const StructuredWork& work) {
  const auto applies = [&](const Lead& lead) {
    return lead.routine == routine && lead.order.has(work.order) && lead.other.has(work.other) &&
           (lead.types == Types::all || work.type != ElementType::float32);
  };
  return is_blas_type(work.type) &&
         (std::ranges::any_of(large_leads, applies) ||
          (work.beta == Beta::zero && std::ranges::any_of(small_leads, applies)));
}

bool beats_panels(const StructuredWork& work) {
  return is_blas_type(work.type) && work.other > most_columns_for_a_triangle(work.type) &&
         (is_large_and_double(work) || (work.order > 64 && work.order * work.other >= (3 << 19)));
}

// A large triangular matrix saves more by its zeros than gemm gains.
bool is_faster_unpacked(StorageKind kind, const StructuredWork& work) {
  return is_half(work.type) || is_large_and_double(work) ||
         (work.order > 512 && (kind.mirrors() || work.order < 2048));
}

Index most_columns_for_a_triangle(ElementType type) { return size_of(type) < 16 ? 16 : 8; }

std::optional<std::string_view> reason_for_own_kernel(Routine routine, const Work& work,
                                                      const Planning& planning) {
  for (const Replacement& replacement : replacements) {
    if (planning.kernels == Kernels::fastest &&
        (replacement.on == Devices::both || planning.machine.is_gpu()) &&
        replacement.routine == routine && replacement.applies(work)) {
      return replacement.reason;
    }
  }
  return std::nullopt;
}

bool is_thin_product(ElementType type, Shape result, Index depth, const Planning& planning) {
  constexpr Index least_rows = 4096;
  const auto [fewer, more] = std::minmax(result.rows, result.cols);
  return planning.allows_gpu_kernels() && is_blas_type(type) && is_thin(fewer) &&
         is_thin(std::min(more, depth)) && std::max(more, depth) >= least_rows;
}

// A cluster is slower than one pass, but faster than two.
bool is_faster_online(const LineWork& work, const Machine& machine) {
  const Index blocks = !work.is_only_reduced && machine.has_warpgroups ? 8 : 1;
  if (work.runs_along_memory) {
    return work.length > 16384 * blocks;
  }
  const Index unless_needed = work.online == Reducer::variance ? 16 : 256;
  return work.length > (work.is_only_reduced ? unless_needed : 2048 * blocks);
}

// A patch has 64 rows, which a narrower product would leave empty.
bool is_product_faster_in_pairs(ElementType type, Shape shape, Index depth) {
  return depth > 1 && depth <= (type == ElementType::float32 ? 32 : 8) &&
         std::min(shape.rows, shape.cols) >= 128 && shape.size() >= 1 << 18;
}

bool are_distances_faster_in_pairs(Shape shape, Index depth) {
  return depth > 0 && std::min(shape.rows, shape.cols) >= 8 && shape.size() >= 1 << 18;
}

// A thread has up to 64 registers of points. The pairs of strips have to fill the chip twice, and
// their partial sums to fit in a block's worth of memory.
std::optional<SymmetricStrips> strips_for_points(ElementType type, Shape points,
                                                 const Machine& machine) {
  const Index bytes = points.cols * size_of(type);
  const Index strips = std::min<Index>(machine.block_bytes / (points.rows * size_of(type)), 128);
  const auto fills_the_chip = [&](Index count) {
    return count * count >= 4 * machine.multiprocessors;
  };
  const Index tiles_of_four = points.rows / (Index{4} * SymmetricStrips::threads);
  if (bytes > 64 || !fills_the_chip(std::min(strips, tiles_of_four))) {
    return std::nullopt;
  }
  const Index each = bytes <= 32 && type == ElementType::float32 && tiles_of_four >= 128 ? 8 : 4;
  const Index tile = each * SymmetricStrips::threads;
  return SymmetricStrips{device::divide_up(points.rows, strips * tile) * tile, each};
}

bool is_fused_fft(Index n, const Planning& planning) {
  return planning.allows_gpu_kernels() && shortest_fused <= n && n <= longest_fused &&
         std::has_single_bit(static_cast<std::uint64_t>(n));
}

}  // namespace lazuli::detail
