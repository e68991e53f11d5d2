// Sparse matrices whose rows are split over ranks. Every rank makes these calls together.
#pragma once

#include <lazuli/core/sparse/matrix.hpp>

namespace lazuli::detail {

// A rank without rows has one that is empty.
struct SplitSparse {
  RankRuns rows;
  SharedSparse own_rows;
  // The same, with only the columns that the halo has. Those are, of each rank's run of a vector,
  // from the first that an entry meets to the last.
  SharedSparse near_columns;
  Halo halo;
  std::uint64_t serial;  // plans depend on the halo
};

// The same matrix on that device, split if that is.
SharedSparse placed(const SharedSparse& matrix, Device device);
// The matrix itself, unless it is split.
SharedSparse on_every_rank(const SharedSparse& matrix);

// Each rank gives some of the triplets, and they follow those of the ranks before it.
SharedSparse from_split_triplets(const Triplets& own, Index first_triplet, Device device);

}  // namespace lazuli::detail
