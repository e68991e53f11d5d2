// Which part of a value a rank computes.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>

namespace lazuli::detail::sharding {

inline constexpr std::array all_dimensions{Dimension::rows, Dimension::cols, Dimension::members};

constexpr Dimension flipped(Dimension dimension, Flip flip) {
  const Dimension other = dimension == Dimension::rows ? Dimension::cols : Dimension::rows;
  return flip.transposed && dimension != Dimension::members ? other : dimension;
}

inline bool has_empty_run(const Starts& starts) {
  return std::ranges::adjacent_find(starts) != starts.end();
}

inline std::vector<Run> runs_in(const Starts& starts) {
  std::vector<Run> runs;
  for (int rank = 0; rank + 1 < std::ssize(starts); ++rank) {
    runs.push_back(run_of(starts, rank));
  }
  return runs;
}

template <class T>
class ByDimension {
 public:
  T& operator[](Dimension dimension) { return all_.at(static_cast<std::size_t>(dimension)); }
  const T& operator[](Dimension dimension) const {
    return all_.at(static_cast<std::size_t>(dimension));
  }

  auto operator<=>(const ByDimension&) const = default;

 private:
  std::array<T, all_dimensions.size()> all_{};
};

// Each rank has its own run. In turn t of a ring it has that of the rank t places before it.
struct Share {
  // No part has this turn, so it marks the keys of other values that are made once.
  static constexpr int no_turn = -1;

  Starts starts;
  int turn = 0;
  std::size_t ring = 0;  // tells apart the rings of a job, which keep nothing for each other

  [[nodiscard]] Run run_for(int rank) const {
    const auto size = static_cast<int>(starts.size()) - 1;
    return run_of(starts, (rank + size - turn) % size);
  }
  // A rank with an empty run works on one line, and throws its results away. It then meets every
  // check that the others do.
  [[nodiscard]] Run worked_on_by(int rank) const {
    return run_for(rank).count > 0 ? run_for(rank) : Run{0, 1};
  }

  auto operator<=>(const Share&) const = default;
};

// A rank has all the lines along a dimension that has no share.
struct Cut : ByDimension<std::optional<Share>> {
  static Cut along(Dimension dimension, Share share) {
    Cut cut;
    cut[dimension] = std::move(share);
    return cut;
  }

  [[nodiscard]] std::vector<Dimension> dimensions() const {
    std::vector<Dimension> cut;
    std::ranges::copy_if(all_dimensions, std::back_inserter(cut),
                         [&](Dimension each) { return (*this)[each].has_value(); });
    return cut;
  }
  [[nodiscard]] const Share& share_of(Dimension dimension) const {
    return (*this)[dimension].value();
  }

  [[nodiscard]] Cut flipped(Flip flip) const {
    Cut other;
    for (const Dimension dimension : all_dimensions) {
      other[sharding::flipped(dimension, flip)] = (*this)[dimension];
    }
    return other;
  }
};

}  // namespace lazuli::detail::sharding
