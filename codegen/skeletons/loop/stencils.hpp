// Finds the gathers of a loop that are small shifts of one array.
#pragma once

#include <lazuli/codegen/steps/stage.hpp>

#include <map>

namespace lazuli::detail {

// The arguments of stencil.cuh.
struct Stencil {
  struct Shifts {
    Edge edge = Edge::zero;
    Index first = 0;
    Index reach = 0;
  };

  ArrayRef array;  // its columns run down the loop
  Shifts down;
  Shifts across;
  // For each gather, the row and the column that it takes from the neighbourhood.
  std::map<Value, std::pair<Index, Index>> gathers;

  // The shift down whose runs are aligned and inside the array, counted from the first.
  [[nodiscard]] std::optional<Index> aligned_shift(Index rows, Index width) const;
};

std::vector<Stencil> stencils_in(const Stage& stage);

}  // namespace lazuli::detail
