// How a band is cut up to be solved in parallel. The planner and the kernel share these figures.
//
// With w diagonals beside the main one, each w rows are a stair. They touch only two runs of w
// unknowns, which they share with the stairs on either side:
//
//   | L R . . |      Eliminating the run between two stairs leaves one stair, on their outer runs.
//   | . L R . |      A team does that along a flight of a few stairs. What the flights leave is the
//   | . . L R |      next level, and so on until one stair is left.
//
// That is Gaussian elimination with the columns in another order, so it can take any row as a
// pivot.
#pragma once
#include <lazuli/codegen/steps/shared/indexing.cuh>

namespace lazuli::detail::device::stairs {

enum class Pivoting : unsigned char {
  partial,
  definite,    // none, and the matrix is read from its lower half
  triangular,  // none, and the diagonal is taken as it is
};

// A band with up to so many diagonals beside the main one has a thread for each flight.
inline constexpr int widest_for_a_thread = 2;

struct Sizes {
  int below;
  int above;
  int sides;   // the columns of B that go through an elimination together
  int flight;  // in stairs. Errors can grow along one, so it is short.

  [[nodiscard]] LAZULI_SHARED constexpr int width() const { return below + above; }
  [[nodiscard]] LAZULI_SHARED constexpr int flight_rows() const { return flight * width(); }

  // These count elements. The way up has one more side, which probes the matrix.
  [[nodiscard]] LAZULI_SHARED constexpr int stair_size() const {
    return width() * (2 * width() + sides + 1);
  }
  [[nodiscard]] LAZULI_SHARED constexpr int front_size() const {
    return 2 * width() * ((3 * width() + sides + 1) | 1);
  }
  [[nodiscard]] LAZULI_SHARED constexpr int pivot_rows_size() const {
    return (flight - 1) * width() * (2 * width() + sides);
  }
  [[nodiscard]] LAZULI_SHARED constexpr int runs_size() const {
    return (flight + 1) * width() * sides;
  }
  // The rows of the band and of B that so many flights have, and room for one more run.
  [[nodiscard]] LAZULI_SHARED constexpr int staged_size(int flights) const {
    return (flights * (flight_rows() + 1) + width() + 1) * (width() + 1 + sides);
  }
  [[nodiscard]] LAZULI_SHARED constexpr Index room_of_a_block() const {
    return Index{front_size()} + pivot_rows_size() + runs_size() + staged_size(1);
  }
};

// Level 0 is the band. The top level is the last stair, as two that meet at the band's two ends.
struct Level {
  Index stairs;
  Index start = 0;  // of its stairs in their storage, which has none of level 0
  Index span = 1;   // of each, in those of level 0
  int number = 0;
  bool is_top = false;

  [[nodiscard]] LAZULI_SHARED constexpr Index flights(int flight) const {
    return divide_up(stairs, flight);
  }

  [[nodiscard]] LAZULI_SHARED constexpr Level next(int flight) const {
    const Index count = flights(flight);
    return {count == 1 ? 2 : count, number == 0 ? 0 : start + count * flight, span * flight,
            number + 1, count == 1};
  }
};

}  // namespace lazuli::detail::device::stairs
