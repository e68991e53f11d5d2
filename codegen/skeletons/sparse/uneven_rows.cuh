// Reduces rows of very uneven length. term(i, j, entry) gives the state of one term, and
// finish(i, state) does the work that follows on row i, and gives a state of all the rows.
#pragma once
#include <lazuli/codegen/skeletons/sparse/entry.cuh>
#include <lazuli/codegen/skeletons/sparse/sparse_tiles.cuh>

namespace lazuli::detail::device {

// The state where nothing is reduced over the rows.
struct Nothing {
  __device__ static Nothing none() { return {}; }
  __device__ static Nothing merge(Nothing /*a*/, Nothing /*b*/) { return {}; }
};

// A warp has a tile, and takes its rows 32 at a time. The lanes compute the terms of those in
// batches, whichever rows they are in. Each lane scans `Run` terms that follow each other, and
// starts anew with each row. So the work does not depend on the rows' lengths. The terms stay in
// registers, because shared memory would take turns from the gathers.
//
//   rows      | a a b b | b b b b | b c c d |   three lanes, with runs of four
//   scans     | 1 2 1 2 | 1 2 3 4 | 1 1 2 1 |   if every term is 1
//   carries   |       2 |       6 |       1 |   so b is 6 + 1
template <int Threads, int Run, class State>
class UnevenRows {
 public:
  __device__ UnevenRows(Index block, Index rows, const CsrPattern& pattern, const Tiles& tiles,
                        bool has_aligned_arrays, Index group = 0, Index groups = 1)
      : rows_(rows),
        pattern_(pattern),
        end_of_runs_(has_aligned_arrays ? pattern.starts[rows] / Run * Run : 0),
        tile_(tiles, pattern, block * warps + warp(), group, groups) {}

  template <class Term, class Finish>
  __device__ auto reduce(const Term& term, const Finish& finish) const {
    using Total = decltype(finish(0, State{}));
    const bool leaves_a_carry = tile_.leaves_a_carry();
    const bool takes_carries = tile_.takes_carries();
    Total total = Total::none();
    State of_first_row = State::none();
    unsigned next_end = start_in_tile(tile_.begin.row + lane() + 1);
    unsigned next_start = tile_.begin.entry;
#pragma unroll 1
    for (Index top = tile_.begin.row; top < tile_.end.row + Index{leaves_a_carry};
         top += warp_size) {
      const Index i = top + lane();
      const unsigned end = next_end;
      next_end = start_in_tile(i + warp_size + 1);
      const State state = states_of_rows(top, next_start, end, term);
      next_start = Warp::from(end, warp_size - 1);
      if (leaves_a_carry && i == tile_.end.row) {
        tile_.leave_carry(state, 0);
      }
      if (takes_carries && i == tile_.begin.row) {
        of_first_row = state;
      } else if (i < tile_.end.row) {
        total = Total::merge(total, finish(i, state));
      }
    }
    if (takes_carries) {
      const State carried = Warp::merged(tile_.take_carries(lane(), warp_size, 0), State::merge);
      const State state = State::merge(carried, of_first_row);
      total = lane() == 0 ? Total::merge(total, finish(tile_.begin.row, state)) : total;
    }
    return total;
  }

 private:
  static constexpr int warps = Threads / warp_size;
  static constexpr int batch = Run * warp_size;

  [[nodiscard]] __device__ unsigned start_in_tile(Index i) const {
    return min(max(pattern_.starts[min(i, rows_)], tile_.begin.entry), tile_.end.entry);
  }

  // Those of the warp's rows.
  __device__ static unsigned* ends() {
    __shared__ unsigned all[warps][warp_size];
    return all[warp()];
  }

  // Where the term does not depend on its row, the compiler drops this search.
  __device__ static int rows_before(unsigned entry) {
    int count = 0;
#pragma unroll
    for (int step = warp_size / 2; step > 0; step /= 2) {
      count += ends()[count + step - 1] <= entry ? step : 0;
    }
    return count;
  }

  // Entries outside the warp's rows get terms too, which no row takes. Within one row the order is
  // free, so neighbouring lanes take neighbouring entries, whose gathers may share a line of cache.
  template <class Term>
  __device__ void compute(State (&terms)[Run], Index top, unsigned base, unsigned stop,
                          bool is_one_row, const Term& term) const {
    const unsigned run = min(base + lane() * Run, (stop - 1) / Run * Run);
    const auto term_of = [&](Entry entry) {
      return term(top + rows_before(min(entry.first + entry.place, stop - 1)),
                  entry.value_in(pattern_.cols), entry);
    };
    if (stop <= end_of_runs_ && !is_one_row) {
#pragma unroll
      for (int k = 0; k < Run; ++k) {
        terms[k] = term_of({true, run, k, Run});
      }
    } else {
#pragma unroll
      for (int k = 0; k < Run; ++k) {
        const unsigned entry = is_one_row ? base + k * warp_size + lane() : min(run + k, stop - 1);
        terms[k] = term_of({true, entry, 0, 1});
      }
    }
  }

  // The first row's entries begin at `start`, and those of the lane's row stop at `end`.
  template <class Term>
  __device__ State states_of_rows(Index top, unsigned start, unsigned end, const Term& term) const {
    const unsigned before = Warp::from(end, lane() - 1);
    const unsigned first = lane() == 0 ? start : before;
    const unsigned stop = Warp::from(end, warp_size - 1);
    ends()[lane()] = end;
    __syncwarp();
    State state = State::none();
    State unscanned = State::none();
#pragma unroll 1
    for (unsigned base = start < stop ? start / Run * Run : stop; base < stop; base += batch) {
      const bool is_one_row = Warp::any(first <= base && base + batch <= end);
      State terms[Run];
      compute(terms, top, base, stop, is_one_row, term);
      // Deep inside one row, each lane keeps its terms for the last batch there.
      terms[0] = State::merge(unscanned, terms[0]);
      unscanned = State::none();
      if (Warp::any(first <= base && base + 2 * batch <= end)) {
#pragma unroll
        for (const State& each : terms) {
          unscanned = State::merge(unscanned, each);
        }
        continue;
      }
      const auto in_batch = [&](unsigned entry) {
        return static_cast<int>(min(max(entry, base), base + batch) - base);
      };
      const State part = merged_part(terms, in_batch(first), in_batch(end));
      state = in_batch(first) < in_batch(end) ? State::merge(state, part) : state;
    }
    __syncwarp();
    return state;
  }

  // Each lane gets the state of its own part of the batch, unless that is empty.
  __device__ static State merged_part(State (&terms)[Run], int first, int end) {
    const unsigned own_start = first < end ? 1U << first / Run : 0;
    unsigned with_starts = 1;
#pragma unroll
    for (int k = 0; k < Run; ++k) {
      const unsigned starts = Warp::joined_bits(first % Run == k ? own_start : 0);
      if (k > 0 && (starts >> lane() & 1) == 0) {
        terms[k] = State::merge(terms[k - 1], terms[k]);
      }
      with_starts |= starts;
    }
    const int reach = __clz(static_cast<int>(with_starts << (warp_size - 1 - lane())));
    State carry = terms[Run - 1];
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const State earlier = Warp::from(carry, lane() - distance);
      carry = distance <= reach ? State::merge(earlier, carry) : carry;
    }
    const int last = max(end - 1, 0);
    State part = Warp::from(terms[0], last / Run);
#pragma unroll
    for (int k = 1; k < Run; ++k) {
      const State term = Warp::from(terms[k], last / Run);
      part = last % Run == k ? term : part;
    }
    const State earlier = Warp::from(carry, last / Run - 1);
    return first < last / Run * Run ? State::merge(earlier, part) : part;
  }

  Index rows_;
  const CsrPattern& pattern_;
  unsigned end_of_runs_;  // from this entry on, each is loaded alone
  Tile<State, 1> tile_;
};

}  // namespace lazuli::detail::device
