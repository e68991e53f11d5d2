// The constants here were measured on an H100.
#include <lazuli/codegen/skeletons/structured/tuning.hpp>

#include <algorithm>
#include <bit>
#include <vector>

namespace lazuli::detail {
namespace {

// From the largest rectangle, which does most arithmetic for each load, to the smallest.
std::vector<PanelShape> panel_shapes(ElementType type, MatrixKind fill) {
  switch (type) {
    case ElementType::float32:
      return {fill == MatrixKind::triangular ? PanelShape{64, 128, 16, 8, 8, 2}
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
    case ElementType::complex128:
    case ElementType::float16:
    case ElementType::bfloat16:
    case ElementType::index:
    case ElementType::boolean:
      break;
  }
  return {{32, 32, 16, 4, 2, 2}, {16, 16, 32, 2, 2, 2}};
}

}  // namespace

TileVariant tune_tiles(const MappedProduct& call) {
  const Index order = call.a.band.rows;
  const Index element = size_of(call.type);
  const auto columns = static_cast<int>(call.x.shape().cols > 2 ? 4 : call.x.shape().cols);
  const auto variant = [&](int side, int depth, int resident_blocks, int threads = 256) {
    return TileVariant{threads, side, depth, columns, resident_blocks};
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

// The largest rectangle that still gives nearly every multiprocessor a block.
PanelShape tune_panels(const MappedProduct& call, const Machine& machine) {
  const ElementType type = call.type;
  const StorageKind kind = call.a.kind;
  const Shape y = call.y.shape();
  if (y.rows <= 32 && y.cols >= 8192) {
    return size_of(type) < 16 ? PanelShape{32, 128, 8, 4, 4, 1} : PanelShape{32, 64, 8, 4, 2, 1};
  }
  const std::vector<PanelShape> shapes = panel_shapes(type, kind.fill);
  return *std::find_if(shapes.begin(), shapes.end() - 1, [&](const PanelShape& shape) {
    const Index blocks =
        device::divide_up(y.rows, shape.height) * device::divide_up(y.cols, shape.breadth);
    // A triangle's blocks differ in length, so it takes more of them to even out.
    const Index enough =
        machine.blocks_in_a_wave() * (kind.mirrors() || y.rows <= shape.height ? 1 : 2);
    return blocks >= enough && 2 * y.rows > shape.height && 2 * y.cols > shape.breadth;
  });
}

Index StripVariant::shared_bytes(const MappedProduct& call) const {
  const Index off_diagonals = call.a.band.below + call.a.band.above;
  const bool serves_twice = call.a.reads_direct() && call.a.reads_transposed();
  const Index breadth = height + (serves_twice && width > off_diagonals ? off_diagonals : 0);
  const Index columns = layout == device::BandLayout::one_column ? 1 : breadth;
  return (columns * (width | 1) + breadth + width - 1) * size_of(call.type);
}

StripVariant tune_strips(const MappedProduct& call) {
  const device::Band& band = call.a.band;
  const device::IndexMap& map = call.a.map;
  const Index diagonals = band.below + 1 + band.above;
  const Index element = size_of(call.type);
  const bool is_row_major = std::abs(map(1, 1)) < std::abs(map(1, 0));
  StripVariant variant{
      .layout = is_row_major ? device::BandLayout::diagonals : device::BandLayout::columns,
      .threads = 256,
      .height = 32,
      .width = static_cast<int>(std::min<Index>(diagonals, 1024))};
  const bool is_small = call.y.shape().size() * diagonals < (1 << 21);
  if (map(1, 1) == 0 && !call.a.reads_transposed() && band.above == 0 &&
      band.rows == band.cols + band.below) {
    variant.layout = device::BandLayout::one_column;
    variant.height = is_small ? variant.threads : static_cast<int>(8192 / element);
    return variant;
  }
  // Four blocks share a multiprocessor. A band that is too wide for that goes in several pieces.
  constexpr Index most_bytes = 52 << 10;
  if (variant.width < diagonals || variant.shared_bytes(call) > most_bytes) {
    variant.width = static_cast<int>(device::divide_up(
        diagonals, std::max<Index>(2, device::divide_up(diagonals, 512 / element))));
  }
  // A tall strip has more loads in flight, and reads less beside it. But a small product needs many
  // short ones to spread over the chip.
  const bool has_wide_tip = call.a.kind.mirrors() && diagonals > 32;
  const Index enough_if_large = has_wide_tip ? most_bytes : 18 << 10;
  const Index enough_bytes = is_small ? 2 << 10 : enough_if_large;
  while (variant.height * element < 4096 && variant.shared_bytes(call) < enough_bytes) {
    variant.height *= 2;
  }
  if (variant.shared_bytes(call) > most_bytes) {
    variant.height /= 2;
  }
  variant.threads = is_small && diagonals > 32 ? 512 : variant.threads;
  return variant;
}

// Each slab that can be under way at once gets a block, while the chip has room.
Index blocks_per_column(const Substitution& call, const Machine& machine) {
  const device::Band& band = call.a.band;
  // Those that wait for one solution, and two more that load their tiles meanwhile.
  const Index slabs = std::min(device::divide_up(std::max(band.below, band.above), 32) + 3,
                               device::divide_up(band.rows, 32));
  const Index wave = machine.blocks_in_a_wave();
  return std::min(slabs, std::clamp<Index>(8 * wave / call.x.shape().cols, 1, wave));
}

}  // namespace lazuli::detail
