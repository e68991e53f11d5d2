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
// batches, whichever rows they are in. Each lane then merges those of its own row.
template <int Threads, int Depth, class State>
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
#pragma unroll 1
    for (Index top = tile_.begin.row; top < tile_.end.row + Index{leaves_a_carry};
         top += warp_size) {
      const Index i = top + lane();
      const State state = states_of_rows(top, term);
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
  static constexpr int batch = Depth * warp_size;
  static constexpr int most_for_a_lane = 16;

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

  template <class Term>
  __device__ State states_of_rows(Index top, const Term& term) const {
    __shared__ unsigned ends_of_warps[warps][warp_size];
    __shared__ State terms_of_warps[warps][batch];
    unsigned* const ends = ends_of_warps[warp()];
    State* const terms = terms_of_warps[warp()];
    const unsigned first = start_in_tile(top + lane());
    const unsigned end = ends[lane()] = start_in_tile(top + lane() + 1);
    const unsigned stop = Warp::from(end, warp_size - 1);
    State state = State::none();
#pragma unroll 1
    for (unsigned base = Warp::from(first, 0); base < stop; base += batch) {
      __syncwarp();
      State own[Depth];
#pragma unroll
      for (int d = 0; d < Depth; ++d) {
        const Entry entry{min(base + d * warp_size + lane(), stop - 1), true, true};
        own[d] = term(top + rows_before(entry.number, ends), entry.value_in(pattern_.cols), entry);
      }
#pragma unroll
      for (int d = 0; d < Depth; ++d) {
        terms[d * warp_size + lane()] = own[d];
      }
      __syncwarp();
      const auto in_batch = [&](unsigned entry) {
        return static_cast<int>(min(max(entry, base), base + batch) - base);
      };
      state = State::merge(state, merged_parts(terms, in_batch(first), in_batch(end)));
    }
    __syncwarp();
    return state;
  }

  // Each lane gets the state of its own part. The whole warp helps with a long one.
  __device__ static State merged_parts(const State* terms, int first, int end) {
    const auto merged = [&](int from, int to, int step) {
      State state = State::none();
#pragma unroll 2
      for (int k = from; k < to; k += step) {
        state = State::merge(state, terms[k]);
      }
      return state;
    };
    const bool is_long = end - first > most_for_a_lane;
    State state = merged(first, is_long ? first : end, 1);
    for (unsigned owners = __ballot_sync(~0U, is_long ? 1 : 0); owners != 0; owners &= owners - 1) {
      const int owner = __ffs(static_cast<int>(owners)) - 1;
      const State whole =
          Warp::merged(merged(Warp::from(first, owner) + lane(), Warp::from(end, owner), warp_size),
                       State::merge);
      state = lane() == owner ? whole : state;
    }
    return state;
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
