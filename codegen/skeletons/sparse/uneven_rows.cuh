// Reduces rows of very uneven length. term(i, j, entry) gives the state of one term, and
// finish(i, state) does the work that follows on row i, and gives a state of all the rows.
#pragma once
#include <lazuli/codegen/skeletons/common/product.cuh>
#include <lazuli/codegen/skeletons/sparse/sparse_tiles.cuh>

namespace lazuli::detail::device {

// The state where nothing is reduced over the rows.
struct Nothing {
  __device__ static Nothing none() { return {}; }
  __device__ static Nothing merge(Nothing /*a*/, Nothing /*b*/) { return {}; }
};

// The number of an entry of the first pattern, or nothing at a position that only another has.
struct Entry {
  unsigned number = 0;
  bool exists = false;
  bool is_read_once = false;  // no other load needs its neighbours in the cache

  template <class T>
  __device__ T value_in(const T* values) const {
    if (!exists) {
      return T{};
    }
    return is_read_once ? load_streaming(values + number) : values[number];
  }
};

// A warp has a tile, and takes its rows 32 at a time. The lanes compute the terms of those in
// batches, whichever rows they are in. Each lane then scans `Run` terms that follow each other,
// and starts anew with each row. So the work does not depend on the rows' lengths.
//
//   rows      | a a b b | b b b b | b c c d |   three lanes, with runs of four
//   scans     | 1 2 1 2 | 1 2 3 4 | 1 1 2 1 |   if every term is 1
//   carries   |       2 |       6 |       1 |   so b is 6 + 1
template <int Threads, int Run, class State>
class UnevenRows {
 public:
  __device__ UnevenRows(Index block, Index rows, const CsrPattern& pattern, const Tiles& tiles,
                        Index group = 0, Index groups = 1)
      : rows_(rows),
        pattern_(pattern),
        carries_(static_cast<State*>(tiles.carries)),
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
      if (leaves_a_carry && top + warp_size > tile_.end.row) {
        tile_.leave_carry([&](Index k) {
          if (i == tile_.end.row) {
            carries_[k] = state;
          }
        });
      }
      if (takes_carries && i == tile_.begin.row) {
        of_first_row = state;
      } else if (i < tile_.end.row) {
        total = Total::merge(total, finish(i, state));
      }
    }
    if (takes_carries) {
      const State state = State::merge(carried(), of_first_row);
      total = lane() == 0 ? Total::merge(total, finish(tile_.begin.row, state)) : total;
    }
    return total;
  }

 private:
  static constexpr int warps = Threads / warp_size;
  static constexpr int batch = Run * warp_size;

  // The gaps keep the lanes' runs in different banks.
  struct Batch {
    alignas(Run) bool starts_a_row[batch];
    unsigned ends[warp_size];
    State padded[batch + batch / warp_size];

    __device__ State& term(int k) { return padded[k + k / warp_size]; }
  };

  [[nodiscard]] __device__ unsigned start_in_tile(Index i) const {
    return min(max(pattern_.starts[min(i, rows_)], tile_.begin.entry), tile_.end.entry);
  }

  // Where the term does not depend on its row, the compiler drops this search.
  __device__ static int rows_before(unsigned entry, const unsigned* ends) {
    int count = 0;
#pragma unroll
    for (int step = warp_size / 2; step > 0; step /= 2) {
      count += ends[count + step - 1] <= entry ? step : 0;
    }
    return count;
  }

  // The first row's entries begin at `start`, and those of the lane's row stop at `end`.
  template <class Term>
  __device__ State states_of_rows(Index top, unsigned start, unsigned end, const Term& term) const {
    __shared__ Batch batches[warps];
    Batch& own = batches[warp()];
    const unsigned before = Warp::from(end, lane() - 1);
    const unsigned first = lane() == 0 ? start : before;
    const unsigned stop = Warp::from(end, warp_size - 1);
    own.ends[lane()] = end;
    State state = State::none();
#pragma unroll 1
    for (unsigned base = start; base < stop; base += batch) {
      const bool none[Run] = {};
      memcpy(__builtin_assume_aligned(own.starts_a_row + lane() * Run, Run), none, Run);
      __syncwarp();
      if (first - base < batch && first < end) {
        own.starts_a_row[first - base] = true;
      }
      State terms[Run];
#pragma unroll
      for (int k = 0; k < Run; ++k) {
        const Entry entry{min(base + k * warp_size + lane(), stop - 1), true, true};
        terms[k] =
            term(top + rows_before(entry.number, own.ends), entry.value_in(pattern_.cols), entry);
      }
#pragma unroll
      for (int k = 0; k < Run; ++k) {
        own.term(k * warp_size + lane()) = terms[k];
      }
      __syncwarp();
      const auto in_batch = [&](unsigned entry) {
        return static_cast<int>(min(max(entry, base), base + batch) - base);
      };
      const State part = merged_part(own, in_batch(first), in_batch(end));
      state = in_batch(first) < in_batch(end) ? State::merge(state, part) : state;
    }
    __syncwarp();
    return state;
  }

  // Each lane gets the state of its own part of the batch, unless that is empty.
  __device__ static State merged_part(Batch& own, int first, int end) {
    bool starts[Run];
    memcpy(starts, __builtin_assume_aligned(own.starts_a_row + lane() * Run, Run), Run);
    State carry = own.term(lane() * Run);
    bool has_start = starts[0];
#pragma unroll
    for (int k = 1; k < Run; ++k) {
      State& term = own.term(lane() * Run + k);
      term = carry = starts[k] ? term : State::merge(carry, term);
      has_start |= starts[k];
    }
    const unsigned with_starts = __ballot_sync(~0U, has_start ? 1 : 0) | 1;
    const int reach = __clz(static_cast<int>(with_starts << (warp_size - 1 - lane())));
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const State earlier = Warp::from(carry, lane() - distance);
      carry = distance <= reach ? State::merge(earlier, carry) : carry;
    }
    __syncwarp();
    const int last = max(end - 1, 0);
    const State earlier = Warp::from(carry, last / Run - 1);
    return first < last / Run * Run ? State::merge(earlier, own.term(last)) : own.term(last);
  }

  [[nodiscard]] __device__ State carried() const {
    const int count = tile_.wait_for_carries();
    State state = State::none();
#pragma unroll 4
    for (int k = lane(); k < count; k += warp_size) {
      state = State::merge(state, carries_[tile_.carry_before(k)]);
    }
    return Warp::merged(state, State::merge);
  }

  Index rows_;
  const CsrPattern& pattern_;
  State* carries_;
  Tile<warp_size> tile_;
};

}  // namespace lazuli::detail::device
