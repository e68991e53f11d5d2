// The measured thresholds at which the planner chooses one routine over another. The vendor's
// routine is the default, and gemm the default among them. docs/performance.md has the
// measurements.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

struct Work {
  ElementType type;
  Shape shape;                  // of the column-major result; for gemv, of the matrix
  bool is_transposed = false;   // a gemv sums along its matrix's layout
  bool is_aligned = true;       // every column of every array starts on 16 bytes
  bool saves_a_kernel = false;  // our kernel would also do the elementwise work that follows
  Index depth = 0;              // the length of a gemv's sums
};

// Why our kernel should do this work, if it should.
std::optional<std::string_view> reason_for_own_kernel(Routine routine, const Work& work,
                                                      const Planning& planning);

// What becomes of the old contents of a product's target.
enum class Beta : std::uint8_t { zero, nonzero };

struct StructuredWork {
  ElementType type;
  Index order;  // of the symmetric result, or of the wrapped factor
  Index other;  // the product's third size
  Beta beta = Beta::zero;
};

// For syrk and syr2k.
bool beats_gemm(Routine routine, const StructuredWork& work);

// OpenBLAS halves the work only where one factor is a flip of the other.
constexpr bool gram_beats_gemm_on_a_cpu(const StructuredWork& work) {
  return is_blas_type(work.type) && work.order >= 256 && work.other >= 512;
}

// For a triangle times many columns: whether trmm or symm is faster than panels.cuh, and
// whether unpacking for gemm is.
bool beats_panels(const StructuredWork& work);
bool is_faster_unpacked(StorageKind kind, const StructuredWork& work);

// Up to how many columns memory bounds the work with a triangle, and not arithmetic.
Index most_columns_for_a_triangle(ElementType type);

// Whether a tall factor of a few columns goes to the thin skeleton.
bool is_thin_product(ElementType type, Shape result, Index depth, const Planning& planning);
constexpr bool is_thin(Index columns) { return 2 <= columns && columns <= 32; }

// Whether signals of this length stay on chip.
inline constexpr Index shortest_fused = 64;
inline constexpr Index longest_fused = 4096;
bool is_fused_fft(Index n, const Planning& planning);

// A convolution of matrices with up to so many taps is a stencil.
inline constexpr Index most_taps_for_a_stencil = 81;

// Lines up to these lengths are sorted on chip, which is faster than selecting from them.
inline constexpr Index longest_sorted_for_a_quantile = 256;
constexpr Index longest_sorted_for_the_best(Index kept) {
  return std::max<Index>(64, kept * kept / 10);
}
// A warp keeps up to so many of a line's least keys in its registers.
inline constexpr Index most_kept_by_a_warp = 128;

// Beyond that, choosing groups first pays if a line is so many times longer than what is kept.
inline constexpr Index least_gain_by_groups = 16;

// Each accumulator and each array of a loop takes registers, and a kernel that spills them is
// slower than two.
inline constexpr std::size_t most_accumulators = 4;
inline constexpr std::size_t most_merged_arrays = 24;
// An unrolled iteration could else become one kernel that takes minutes to compile.
inline constexpr std::size_t most_merged_instructions = 256;
// Each phase of a fused transform adds to the time that it takes to compile.
inline constexpr std::size_t most_fft_phases = 5;

// A capture's steps on matrices up to this order share a kernel, up to so many of them. Each number
// among their instructions is a parameter, and a kernel has room for 32 KiB of those.
inline constexpr Index largest_small_order = 32;
inline constexpr std::size_t most_small_steps = 64;
inline constexpr std::size_t most_small_instructions = 1024;

// Lines that are reduced, and then reduced again with that result.
struct LineWork {
  Reducer online;  // the second reduction, in a form that can run beside the first
  Index length;
  bool runs_along_memory;
  bool is_only_reduced;  // else the elements are needed once more
};

// Whether that form is faster than keeping the lines on chip.
bool is_faster_online(const LineWork& work, const Machine& machine);

// A last reduction across lines on chip takes a second kernel. It pays for a matrix of so many
// bytes, with so many lines for each multiprocessor.
inline constexpr Index least_bytes_to_reduce_across = Index{16} << 20;
inline constexpr Index least_lines_to_reduce_across = 8;

// A loop computes a product, or a table of distances, in its registers.
bool is_product_faster_in_pairs(ElementType type, Shape shape, Index depth);
bool are_distances_faster_in_pairs(Shape shape, Index depth);

// The sizes of skeletons/loop/symmetric_pairs.cuh, for the points on which it is faster than a
// patch.
struct SymmetricStrips {
  static constexpr int threads = 128;
  Index rows;
  Index rows_of_a_thread;
};
std::optional<SymmetricStrips> strips_for_points(ElementType type, Shape points,
                                                 const Machine& machine);
// That runs at this share of the chip's rate. Up to this depth it beats the tensor cores.
inline constexpr double rate_of_pairs = 0.5;
inline constexpr Index deepest_left_to_pairs = 12;

// A loop that writes one triangle computes a product of up to this depth itself.
inline constexpr Index deepest_product_in_a_triangle = 4;

// A formula of bands is stored by one loop for each diagonal, which costs a launch.
constexpr bool is_worth_band_storage(Shape shape, Index diagonals) {
  return diagonals <= shape.rows / 4 && diagonals <= shape.size() >> 14;
}

// How many times faster than cublasSgemm the cost model takes a product on the tensor cores to be:
// one of 16-bit elements, and one of floats that are cut into pieces.
inline constexpr double tensor_core_gain = 16;
inline constexpr double tiled_float_gain = 2;

// A product that is only reduced is computed in blocks of rows, if it fills `fewest_blocks` of
// them. It is stored whole where blocks would take over `most_loss_by_blocks` times as long,
// provided that it fits in memory and has at most `largest_product_to_store` bytes.
inline constexpr Index fewest_blocks = 4;
inline constexpr double most_loss_by_blocks = 1.1;
inline constexpr Index largest_product_to_store = Index{32} << 30;

// Each block reads all of the other factor, which takes 128 rows to pay off. A multiple of 128 also
// keeps every block aligned like the first.
constexpr Index rows_of_a_block(Index bytes_of_a_row, Index block_bytes) {
  constexpr Index fewest = 128;
  return std::max<Index>(block_bytes / bytes_of_a_row / fewest, 1) * fewest;
}

// A formula is tried in place of an array of at least so many elements. Work on a smaller one takes
// about as long as a launch.
inline constexpr Index least_elements_to_recompute = 4096;

// Multiplying a sum out changes rounding, so it has to save more than a trifle.
inline constexpr double least_gain_by_distribution = 1.02;

}  // namespace lazuli::detail
