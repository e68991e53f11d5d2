// The figures here were measured on an H100.
#include <lazuli/codegen/target/solving.hpp>

#include <lazuli/codegen/target/spectra.hpp>

#include <cmath>

namespace lazuli::detail {
namespace {

using device::divide_up;

double micros_of(const SolveByPartitions& call, const Machine& machine) {
  const auto width = static_cast<double>(call.sizes.width());
  const bool is_near = call.is_narrow() || shared_bytes_of(call, machine) > 0;
  const double rounds = std::ceil(3 * width / static_cast<double>(call.threads()));
  const double for_a_row = call.is_narrow() ? 0.3 : 3.2 + rounds * width * (is_near ? 0.1 : 0.5);
  const Index teams = call.blocks * (call.is_narrow() ? call.threads() : 1);
  double micros = 20;
  for (stairs::Level level{divide_up(call.stored.rows, call.sizes.width())};;
       level = level.next(call.sizes.flight)) {
    const Index waves = divide_up(level.flights(call.sizes.flight) * call.groups(), teams);
    const Index joins = std::min<Index>(level.stairs, call.sizes.flight) - 1;
    micros += 4 + static_cast<double>(waves * joins) * width * for_a_row;
    if (level.is_top) {
      return micros;
    }
  }
}

// The vendor cannot take a dense copy of more elements than an int counts.
bool takes_less_than(double dense_micros, const SolveByPartitions& call, const Planning& planning) {
  return call.stored.rows * call.stored.rows > std::numeric_limits<int>::max() ||
         (planning.allows_gpu_kernels() && micros_of(call, planning.machine) < dense_micros);
}

}  // namespace

Index bytes_on_chip(ElementType type, Index order) {
  return order *
         ((order + 1) * size_of(type) + device::pivot_scratch_reals * size_of(real_type(type)));
}

// The matrix has to fit the registers too.
bool fits_on_chip(ElementType type, Index order, const Planning& planning) {
  return planning.allows_gpu_kernels() && order <= (size_of(type) < 16 ? 128 : 96) &&
         bytes_on_chip(type, divide_up(order, 32) * 32) + fixed_shared_bytes <=
             planning.machine.shared_bytes;
}

// The kernel that factorises and solves saves several launches, but is slower than getrs for each
// right side. The limit is an estimate from the times at order 16.
bool has_few_right_sides(ElementType type, Shape sides) {
  return std::max<Index>(sides.rows, 16) * sides.cols * size_of(type) <= 2 << 20;
}

// The steps of the tree's upper levels grow with the cube of the width, and only many rows make up
// for them. Behind Cholesky's QR the tree is rarely needed, and may take half as long again as the
// vendor's routine. A fit spares the vendor's second pass.
bool is_tall(ElementType type, Shape shape, Index sides, const Planning& planning) {
  const double weight = (is_double_precision(type) ? 2 : 1) * (is_complex(type) ? 2.5 : 1);
  const Index columns = shape.cols + sides / 2;
  const double width = weight * static_cast<double>(columns);
  const bool has_gram = suits_gram(shape, planning);
  const double margin = has_gram || (sides > 0 && width <= 128) ? 128 : 16;
  return planning.allows_gpu_kernels() && shape.cols > 0 && shape.cols + sides <= 288 &&
         shape.rows >= std::max<Index>(8 * shape.cols, 256) && (has_gram || width <= 256) &&
         margin * static_cast<double>(shape.rows) >= width * width * width;
}

// Jacobi's method on R saves so much of the vendor's time that fewer rows are enough.
bool suits_tall_svd(ElementType type, Shape shape, const Planning& planning) {
  const bool ends_with_jacobi =
      suits_jacobi({shape.cols, shape.cols}) && shape.rows >= std::max<Index>(8 * shape.cols, 256);
  return is_tall(type, {shape.rows * (ends_with_jacobi ? 8 : 1), shape.cols}, 0, planning);
}

bool suits_gram(Shape shape, const Planning& planning) {
  return planning.machine.is_fast_in_double && planning.room == Room::ample && shape.cols > 32;
}

bool suits_halves(const ArrayRef& sides, const Planning& planning) {
  return planning.allows_gpu_kernels() && planning.machine.has_warpgroups &&
         (suits_a_thread_for_each(sides) ||
          (!is_double_precision(sides.type) && sides.shape().cols >= 1024 &&
           sides.shape().rows >= 128));
}

bool suits_a_thread_for_each(const ArrayRef& sides) {
  return sides.type == ElementType::float64 && sides.strided.col_stride == 1 &&
         sides.shape().cols >= (1 << 16) && sides.shape().rows <= 288;
}

// Each column reads the triangle for itself.
bool suits_slabs(Shape sides, const Planning& planning) {
  return planning.allows_gpu_kernels() && sides.rows > 128 && sides.cols <= 128 &&
         sides.size() <= 1 << 17;
}

// The first level fills the chip. A block of a later one has as many triangles as a tile holds.
void tune(TallQr& call, const Machine& machine) {
  const Index n = call.a.shape().cols;
  const Index tile = call.tile_rows();
  Index rows = call.a.shape().rows;
  Index share =
      divide_up(std::max(rows / (machine.multiprocessors * call.resident_blocks()), n), tile) *
      tile;
  // Too few rows for a triangle go to the block before.
  Index blocks = std::max<Index>(divide_up(rows - n + 1, share), 1);
  for (Index end = 0;; blocks = divide_up(rows, share)) {
    const Index tiles =
        divide_up(std::max(std::min(share, rows), rows - (blocks - 1) * share), tile);
    const Index taus = end + blocks * n * call.columns();
    call.levels.push_back({rows, share, blocks, tiles, end, taus});
    end = taus + (call.q ? blocks * tiles * n : 0);
    if (blocks == 1) {
      call.room.strided = tight({end, 1}, col_major);
      return;
    }
    rows = blocks * n;
    share = (1 + std::max<Index>(tile / n, 1)) * n;
  }
}

void tune(SolveByPartitions& call, const Machine& machine) {
  const bool is_transposed = call.flip.transposed;
  auto below = static_cast<int>(is_transposed ? call.stored.above : call.stored.below);
  auto above = static_cast<int>(is_transposed ? call.stored.below : call.stored.above);
  // A stair needs a diagonal beside the main one, if only of zeros.
  below = std::max(below, above == 0 || call.check.method == Method::cholesky ? 1 : 0);
  above = call.check.method == Method::cholesky ? below : above;
  call.sizes = {below, above, 1, 4};
  if (call.is_narrow()) {
    call.sizes.flight = (size_of(call.type()) == 4 ? 16 : 8) / call.sizes.width();
  } else {
    const Index most = std::max(call.sizes.width(), 16);
    const Index groups = std::max<Index>(divide_up(call.columns(), most), 1);
    call.sizes.sides = static_cast<int>(std::max<Index>(divide_up(call.columns(), groups), 1));
  }
  const Index tasks =
      call.groups() * divide_up(call.flights(), call.is_narrow() ? call.threads() : 1);
  call.blocks = std::min(tasks, machine.multiprocessors * resident_blocks_of(call, machine));
}

// A front is rounded up, so that few sizes need a kernel of their own.
Index shared_bytes_of(const SolveByPartitions& call, const Machine& machine) {
  if (call.is_narrow()) {
    return call.sizes.staged_size(static_cast<int>(call.threads())) * size_of(call.type());
  }
  const Index bytes = divide_up(call.sizes.front_size() * size_of(call.type()), 4 << 10) << 12;
  return bytes + fixed_shared_bytes <= machine.shared_bytes ? bytes : 0;
}

Index resident_blocks_of(const SolveByPartitions& call, const Machine& machine) {
  const Index by_memory = machine.shared_bytes / (shared_bytes_of(call, machine) + 1024);
  const Index by_registers = (call.is_narrow() ? 384 : 640) / call.threads();
  return std::clamp<Index>(std::min(by_memory, by_registers), 1, 16);
}

bool beats_dense_solve(const SolveByPartitions& call, const Planning& planning) {
  const auto n = static_cast<double>(call.stored.rows);
  const auto multiply_add = static_cast<double>(multiply_adds(call.type()));
  const bool is_lu = call.check.method == Method::lu;
  const double for_a_pivot = n > 128 && is_lu ? 2.3 : 0.45;
  const double work = n * n * (n / (is_lu ? 3 : 6) + static_cast<double>(call.columns()));
  return (call.stored.rows > largest_band_made_dense && planning.allows_gpu_kernels()) ||
         takes_less_than(15 + for_a_pivot * n + multiply_add * work / 25e6, call, planning);
}

bool beats_dense_substitution(const SolveByPartitions& call, const Planning& planning) {
  const auto n = static_cast<double>(call.stored.rows);
  const double bytes = n * n * static_cast<double>(size_of(call.type()));
  return call.stored.rows >= least_order_for_partitions &&
         takes_less_than(30 + 0.12 * n + bytes / planning.machine.bytes_per_micro, call, planning);
}

}  // namespace lazuli::detail
