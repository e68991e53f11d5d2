// What the tasks of a band's solve leave for each other in global memory.
#pragma once
#include <lazuli/codegen/skeletons/bands/band_rows.cuh>
#include <lazuli/codegen/skeletons/common/tasks.cuh>

namespace lazuli::detail::device::stairs {

using Word = unsigned long long;

// The least of some positions, which is zero in memory while there is none.
struct FirstOf {
  Word complement;

  __device__ void note(Index position) { atomicMax(&complement, ~static_cast<Word>(position)); }
  // Counted from 1, or else 0.
  [[nodiscard]] __device__ Index found() const { return -static_cast<Index>(complement); }
};

// What a way up finds of its pivots.
struct PivotNotes {
  FirstOf zero;  // of a definite matrix, any that is not positive
  FirstOf overflow;
  Word is_suspect;
  Word exchanges;  // whether their number is odd
};

// What the first way up finds of the rows. The exponents are those of their sizes.
struct RowNotes {
  static constexpr int bias = 2048;

  Word non_finite;
  Word exponents;
  Word highest;  // plus the bias
  Word lowest;   // from the bias
};

// The refinement of the probe's solution. An unknown counts by the size of its column.
struct TrialNotes {
  Word largest;       // the bits of a double
  Word last_changed;  // from 1
};

// It is zero before and after the launch.
struct Notes {
  TaskCounters tasks;
  RowNotes rows;
  Word column_exponents;
  PivotNotes pivots[3];  // as given, when scaled, and those that nothing reads
  TrialNotes trial;
  Word is_dominant;
};

struct Sweep {
  RightSide side;
  bool is_scaled;
  PivotNotes* pivots;
  RowNotes* rows;  // or null
  TrialNotes* trial;
};

// What the levels leave for each other, for each group of right sides in turn.
template <class T>
struct Storage {
  T* stairs;
  T* runs;    // of unknowns, before each stair of level 1. The first is also the band's last.
  T* rooms;   // for each block, if it works as one team
  T* pivots;  // null unless they are wanted
  Index stairs_each;
  Index runs_each;
};

}  // namespace lazuli::detail::device::stairs
