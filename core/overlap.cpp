#include <lazuli/core/overlap.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <utility>

namespace lazuli::detail {
namespace {

// `count` runs of `width` bytes, `pitch` apart.
struct Comb {
  Index start;
  Index width;
  Index pitch;
  Index count;

  [[nodiscard]] Index end() const { return start + (count - 1) * pitch + width; }

  [[nodiscard]] bool meets(Index from, Index to) const {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a pitch is at least an element's size
    const Index first_unfinished = from < start + width ? 0 : (from - start - width) / pitch + 1;
    return first_unfinished < count && start + first_unfinished * pitch < to;
  }
};

struct Line {
  Index size;
  Index step;
};

// The line with the shorter step comes first. One of size 1 takes no step.
std::pair<Line, Line> lines_of(const Strided& strided) {
  const auto line = [](Index size, Index stride) {
    return Line{size, size > 1 ? std::abs(stride) : 0};
  };
  const Line down = line(strided.shape.rows, strided.row_stride);
  const Line across = line(strided.shape.cols, strided.col_stride);
  return down.step <= across.step ? std::pair{down, across} : std::pair{across, down};
}

Comb comb_of(const Region& region) {
  const auto [inner, outer] = lines_of(region.strided());
  const Index element = size_of(region.type());
  Comb comb{.start = reinterpret_cast<std::intptr_t>(region.lowest_address()),
            .width = ((inner.size - 1) * inner.step + 1) * element,
            .pitch = outer.step * element,
            .count = outer.size};
  if (comb.pitch <= comb.width) {
    const Index width = comb.end() - comb.start;
    comb = {comb.start, width, width, 1};
  }
  return comb;
}

// Settles nearly every pair, and runs for each operand of each statement.
bool ends_before(const Region& a, const Region& b) {
  const Strided& strided = a.strided();
  const Index last = (strided.shape.rows - 1) * std::abs(strided.row_stride) +
                     (strided.shape.cols - 1) * std::abs(strided.col_stride) +
                     (strided.shape.count - 1) * strided.batch_stride;
  return std::less_equal{}(a.lowest_address() + (last + 1) * size_of(a.type()), b.lowest_address());
}

bool combs_meet(const Comb& a, const Comb& b) {
  if (a.count == 1) {
    return b.meets(a.start, a.end());
  }
  if (b.count == 1) {
    return a.meets(b.start, b.end());
  }
  // Run k of `a` meets run l of `b` only if their distance is one of these, in steps of the
  // common divisor. With equal pitches, each of these distances does occur.
  const Index pitch = std::gcd(a.pitch, b.pitch);
  const Index back = (a.count - 1) * a.pitch;
  const Index forth = (b.count - 1) * b.pitch;
  const Comb distances{b.start - back, b.width, pitch, (back + forth) / pitch + 1};
  return distances.meets(a.start, a.start + a.width);
}

}  // namespace

Overlap overlap_of(const Region& a, const Region& b) {
  if (a.shape().empty() || b.shape().empty() || a.address() == nullptr || b.address() == nullptr) {
    return Overlap::none;
  }
  if (a.address() == b.address()) {
    return Overlap::same_start;
  }
  const bool meet =
      !ends_before(a, b) && !ends_before(b, a) &&
      (a.shape().count > 1 || b.shape().count > 1 || combs_meet(comb_of(a), comb_of(b)));
  return meet ? Overlap::partial : Overlap::none;
}

bool overlaps_itself(const Strided& strided) {
  if (strided.shape.empty()) {
    return false;
  }
  const auto [inner, outer] = lines_of(strided);
  std::array lines{inner, outer, Line{strided.shape.count, strided.batch_stride}};
  std::ranges::sort(lines, {}, &Line::step);
  Index reach = 0;
  return std::ranges::any_of(lines, [&](Line line) {
    const Index before = std::exchange(reach, reach + (line.size - 1) * line.step);
    return line.size > 1 && line.step <= before;
  });
}

}  // namespace lazuli::detail
