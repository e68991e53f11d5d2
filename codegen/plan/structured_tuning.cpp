// The constants here were measured on an H100.
#include <lazuli/codegen/plan/structured_tuning.hpp>

#include <algorithm>
#include <bit>
#include <vector>

namespace lazuli::detail {
namespace {

MappedKind kind_of(const MappedMatrix& a, ElementType type) {
  const int bend = static_cast<int>(a.map.bend == 0 ? 0 : a.map.bend / a.map.row_stride);
  return {type, a.reading, a.triangle, a.map.row_stride == 1, bend};
}

std::optional<LookupKind> kind_of(const Place& x) {
  return x.lookup ? std::optional(LookupKind{x.type, x.lookup->scheme, x.lookup->reading})
                  : std::nullopt;
}

// From the largest rectangle, which does most arithmetic for each load, to the smallest.
std::vector<PanelShape> panel_shapes(ElementType type, Fill fill) {
  switch (type) {
    case ElementType::float32:
      return {fill == Fill::triangular ? PanelShape{64, 128, 16, 8, 8, 2}
                                       : PanelShape{128, 128, 16, 8, 8, 1},
              {64, 64, 32, 8, 8, 4},
              {32, 32, 64, 4, 4, 4}};
    case ElementType::complex64:
      return {{64, 128, 8, 8, 4, 1},
              {64, 64, 16, 8, 4, 2},
              {32, 32, 32, 4, 4, 4},
              {32, 16, 32, 4, 2, 2}};
    case ElementType::float64:
      return {{64, 64, 16, 8, 4, 2}, {32, 16, 32, 4, 2, 2}};
    default:
      return {{32, 32, 16, 4, 2, 2}, {16, 16, 32, 2, 2, 2}};
  }
}

// The largest rectangle that still gives nearly every multiprocessor a block.
PanelShape panel_shape(ElementType type, Wrapping wrapping, Shape y) {
  if (y.rows <= 32 && y.cols >= 8192) {
    return size_of(type) < 16 ? PanelShape{32, 128, 8, 4, 4, 1} : PanelShape{32, 64, 8, 4, 2, 1};
  }
  const std::vector<PanelShape> shapes = panel_shapes(type, wrapping.fill);
  return *std::find_if(shapes.begin(), shapes.end() - 1, [&](const PanelShape& shape) {
    const Index blocks =
        device::divide_up(y.rows, shape.height) * device::divide_up(y.cols, shape.breadth);
    // A triangle's blocks differ in length, so it takes more of them to even out.
    const Index enough = wrapping.mirrors() || y.rows <= shape.height ? 128 : 256;
    return blocks >= enough && 2 * y.rows > shape.height && 2 * y.cols > shape.breadth;
  });
}

Index mean_row(const Sparsity& sparsity) {
  return device::divide_up(sparsity.nonzeros, sparsity.shape.rows);
}

}  // namespace

TileKernel tune_tiles(const MappedProduct& call) {
  const Index order = call.a.band.rows;
  const Index element = size_of(call.type);
  const auto columns = static_cast<int>(call.x.shape().cols > 2 ? 4 : call.x.shape().cols);
  const auto variant = [&](int side, int depth, int blocks_per_multiprocessor, int threads = 256) {
    return TileKernel{kind_of(call.a, call.type), threads, side, depth, columns,
                      blocks_per_multiprocessor};
  };
  // Small tiles spread a small matrix over the chip; large ones write fewer partial sums. A matrix
  // of one tile needs none.
  if (order <= 32 || (64 < order && order <= 1024)) {
    return variant(32, 4, 2);
  }
  if (order <= 3072) {
    return columns == 4 ? variant(64, 2, 2) : variant(64, element * columns < 16 ? 8 : 4, 2);
  }
  const bool is_large = order >= 12288;
  if (element == 4) {
    if (columns == 4) {
      return is_large ? variant(256, 2, 2) : variant(128, 4, 4, 128);
    }
    return is_large && columns == 1 ? variant(256, 2, 2, 512) : variant(128, 4, 3);
  }
  return variant(element * columns <= 32 ? 128 : 64, element * columns <= 8 ? 4 : 2, 2);
}

PanelKernel tune_panels(const MappedProduct& call) {
  const Strided& x = call.x.strided;
  const Layout grain = call.x.grain();
  return {kind_of(call.a, call.type),
          call.stored_type,
          kind_of(call.x),
          grain,
          !call.x.lookup && (grain == col_major ? x.row_stride : x.col_stride) == 1,
          panel_shape(call.type, call.a.wrapping, call.y.shape())};
}

StripKernel tune_strips(const MappedProduct& call) {
  const device::Band& band = call.a.band;
  const device::IndexMap& map = call.a.map;
  const Index diagonals = band.below + 1 + band.above;
  const Index element = size_of(call.type);
  const bool is_row_major = std::abs(map(1, 1)) < std::abs(map(1, 0));
  StripKernel kernel{.kind = kind_of(call.a, call.type),
                     .x = kind_of(call.x),
                     .grain = is_row_major ? device::Grain::diagonals : device::Grain::columns,
                     .below = band.below,
                     .above = band.above,
                     .threads = 256,
                     .height = 32,
                     .width = static_cast<int>(std::min<Index>(diagonals, 1024))};
  const bool is_small = call.y.shape().size() * diagonals < (1 << 21);
  if (map(1, 1) == 0 && !call.a.is_turned() && band.above == 0 &&
      band.rows == band.cols + band.below) {
    kernel.grain = device::Grain::one_column;
    kernel.height = is_small ? kernel.threads : static_cast<int>(8192 / element);
    return kernel;
  }
  // Four blocks share a multiprocessor. A band that is too wide for that goes in several pieces.
  constexpr Index most_bytes = 52 << 10;
  if (kernel.width < diagonals || kernel.shared_bytes() > most_bytes) {
    kernel.width = static_cast<int>(device::divide_up(
        diagonals, std::max<Index>(2, device::divide_up(diagonals, 512 / element))));
  }
  // A tall strip has more loads in flight, and reads less beside it. But a small product needs many
  // short ones to spread over the chip.
  const bool has_wide_tip = call.a.wrapping.mirrors() && diagonals > 32;
  const Index enough_if_large = has_wide_tip ? most_bytes : 18 << 10;
  const Index enough_bytes = is_small ? 2 << 10 : enough_if_large;
  while (kernel.height * element < 4096 && kernel.shared_bytes() < enough_bytes) {
    kernel.height *= 2;
  }
  if (kernel.shared_bytes() > most_bytes) {
    kernel.height /= 2;
  }
  kernel.threads = is_small && diagonals > 32 ? 512 : kernel.threads;
  return kernel;
}

// One block for each slab that can be under way at once, while the chip has room.
SubstitutionKernel tune_substitution(const Substitution& call) {
  const device::Band& band = call.a.band;
  const Index reach = device::divide_up(std::max(band.below, band.above), 32) + 1;
  const Index room = std::clamp<Index>(1024 / call.x.shape().cols, 1, 128);
  return {kind_of(call.a, call.type), static_cast<int>(std::min(reach, room))};
}

RowKernel tune_rows(const SparseProduct& call) {
  const auto mean = static_cast<std::uint64_t>(mean_row(call.sparsity));
  return {
      call.type,
      call.stored_type,
      kind_of(call.x),
      call.flip.conjugated ? device::Use::conjugated : device::Use::plain,
      mean <= 8 ? 1 : static_cast<int>(std::min<std::uint64_t>(std::bit_ceil(mean / 4 + 1), 32)),
      call.x.shape().cols == 1 ? 1 : 4};
}

bool keeps_lanes_busy(const RowKernel& kernel, const Sparsity& sparsity) {
  constexpr Index short_share = 32;
  constexpr Index many_rows = 4096;
  return sparsity.longest_row <= short_share * kernel.lanes ||
         (sparsity.shape.rows >= many_rows && sparsity.longest_row <= 4 * mean_row(sparsity));
}

}  // namespace lazuli::detail
