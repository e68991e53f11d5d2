// How the lines of an array lie on the ranks of a group.
#pragma once

#include <lazuli/core/ranks/communicator.hpp>

#include <algorithm>

namespace lazuli::detail {

// Rows, columns or members that follow each other.
struct Run {
  Index first = 0;
  Index count = 0;

  [[nodiscard]] Index end() const { return first + count; }
  [[nodiscard]] Run within(Run other) const {
    const Index start = std::max(first, other.first);
    return {start, std::max<Index>(std::min(end(), other.end()) - start, 0)};
  }

  auto operator<=>(const Run&) const = default;
};

// Rank r has the lines from element r up to element r + 1.
using Starts = std::vector<Index>;

inline Run run_of(const Starts& starts, int rank) {
  return {starts[rank], starts[rank + 1] - starts[rank]};
}

// `dealt` items of `grain` lines each lie in near-equal runs, one on each rank. A view has `lines`
// of those, which are `step` apart from `top` on.
struct RankRuns {
  const Communicator* group;
  Index dealt;
  Index lines = dealt;
  Index top = 0;
  Index step = 1;
  Index grain = 1;

  [[nodiscard]] Index start_of(int rank) const {
    const Index items = dealt / group->size * rank + std::min<Index>(dealt % group->size, rank);
    return std::clamp<Index>((items * grain - top + step - 1) / step, 0, lines);
  }
  [[nodiscard]] Run own() const {
    return {start_of(group->rank), start_of(group->rank + 1) - start_of(group->rank)};
  }
  [[nodiscard]] Starts starts() const {
    Starts all;
    for (int rank = 0; rank <= group->size; ++rank) {
      all.push_back(start_of(rank));
    }
    return all;
  }

  bool operator==(const RankRuns&) const = default;
};

// The lines that a rank needs, in order and with its own among them, and those of its own that the
// others need.
struct Halo {
  struct Piece {
    int peer;
    Run lines;
  };

  std::vector<Piece> needed;
  std::vector<Piece> given;
};

}  // namespace lazuli::detail
