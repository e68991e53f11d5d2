// The skeleton of a scan. A block takes one patch, and the patches that share lines form a band.
//
// A patch needs the total of those before it in its band. Each posts its own total on a board. The
// last patch of each group also posts the group's, and so on for groups of groups:
//
//     level 1   [ 0 1 2 3 ] [ 4 5 6 7 ]
//     level 0     0 1 2 3     4 5 6 7     8 9      Patch 9 reads patch 8 and both groups.
//
// So the input is read once, no patch waits for a chain of others, and the order of the merges is
// fixed, which gives the same bits on every run. As in CUB, blocks start in the order of the grid.
#pragma once
#include <lazuli/codegen/element/reducers.cuh>
#include <lazuli/codegen/skeletons/loop/patch.cuh>

namespace lazuli::detail::device {

// Each word of a state is posted with a flag in one store, so no fence is needed. All start at 0.
using Posting = unsigned long long;

struct ScanBoard {
  int patches_per_band;
  int blocks_ahead;
  Index entries_per_band;
  Posting* words;  // [band][entry][word][line]
};

// A thread scans runs of `Length` neighbours by itself.
template <class Patch, ReduceTo Lines, int Length, class State, class T>
class Scan {
 public:
  __device__ Scan(Index rows, Index cols, ScanBoard board)
      : board_(board),
        band_(band_of(blockIdx.x)),
        part_(part_of(blockIdx.x)),
        patch_(patch_of(blockIdx.x, rows, cols)),
        later_(patch_of(blockIdx.x + board.blocks_ahead, rows, cols)) {}

  // What lies outside the loop comes after all that is inside, so its value does not matter.
  template <class Formula, class... Arrays>
  __device__ void read(const Formula& formula, const Arrays&... arrays) {
    patch_.run_many(formula, [&](int r, int c, T term) { element(r, c) = term; }, arrays...);
    // Memory would be idle while blocks wait for each other.
    if (board_.blocks_ahead > 0) {
      (later_.prefetch(arrays), ...);
    }
  }

  template <class Formula, class... Arrays>
  __device__ void write(const Formula& formula, const Arrays&... arrays) {
    regroup(Grouping::into_runs);
    State before[slots * steps];
    State totals[slots];
    scan_patch(before, totals);
    State earlier[slots];
    look_back(totals, earlier);
    hide_elements();
#pragma unroll
    for (int k = 0; k < slots * steps; ++k) {
      State state = State::merge(earlier[k / steps], before[k]);
#pragma unroll
      for (int e = 0; e < run; ++e) {
        state = State::merge(state, state_of(in_run(k, e)));
        in_run(k, e) = Convert<T>::from(state.result());
      }
    }
    regroup(Grouping::as_loaded);
    patch_.run_many(formula, [](int /*r*/, int /*c*/, NoReducer /*term*/) {}, elements_, arrays...);
  }

 private:
  static constexpr bool goes_down = Lines == ReduceTo::per_col;
  // A thread has `slots` lines, and of each it has `steps` runs of neighbours.
  static constexpr int slots = goes_down ? Patch::cols_per_thread : Patch::rows_per_thread;
  static constexpr int run = Length;
  static constexpr int steps = goes_down ? Patch::rows_per_thread / run : 1;
  // The threads that have the same lines are a team. They are this many, and this far apart.
  static constexpr int teams =
      goes_down ? Patch::threads / Patch::threads_down : Patch::threads_down;
  static constexpr int sharers = Patch::threads / teams;
  static constexpr int spacing = goes_down ? 1 : teams;
  static constexpr int words = sizeof(State) / sizeof(unsigned);

  // Neighbouring blocks are neighbours in memory.
  [[nodiscard]] __device__ unsigned bands() const { return gridDim.x / board_.patches_per_band; }
  [[nodiscard]] __device__ Index band_of(unsigned block) const {
    return goes_down ? block / board_.patches_per_band : block % bands();
  }
  [[nodiscard]] __device__ int part_of(unsigned block) const {
    return static_cast<int>(goes_down ? block % board_.patches_per_band : block / bands());
  }
  [[nodiscard]] __device__ Patch patch_of(unsigned block, Index rows, Index cols) const {
    return goes_down ? Patch(rows, cols, part_of(block), band_of(block))
                     : Patch(rows, cols, band_of(block), part_of(block));
  }

  __device__ static int sharer() { return thread() / spacing % sharers; }
  __device__ static int team() { return goes_down ? thread() / sharers : thread() % teams; }

  __device__ static State state_of(T term) {
    if constexpr (is_same<T, float> && is_same<State, Product<double>>) {
      return {term, 0};  // a float is far from the ends of that range
    } else {
      return State::of(Convert<decltype(State{}.result())>::from(term));
    }
  }

  __device__ T& element(int r, int c) {
    return elements_.runs[c][r / Patch::width].at[r % Patch::width];
  }
  __device__ T& in_run(int k, int e) {
    return goes_down ? element(k % steps * run + e, k / steps) : element(k, e);
  }

  enum class Grouping : unsigned char { into_runs, as_loaded };

  // What is loaded in shorter runs than a thread scans changes hands in shared memory.
  __device__ void regroup(Grouping way) {
    if constexpr (goes_down && run > Patch::width) {
      T* const lines = shared_memory<T>() + team() * slots * Patch::height;
      const auto place = [&](Grouping as, int r, int c) -> T& {
        const int row = as == Grouping::as_loaded ? Patch::row(r)
                                                  : (r / run * sharers + sharer()) * run + r % run;
        return lines[c * Patch::height + row];
      };
      const Grouping from = way == Grouping::into_runs ? Grouping::as_loaded : Grouping::into_runs;
#pragma unroll
      for (int k = 0; k < slots * steps * run; ++k) {
        place(from, k % (steps * run), k / (steps * run)) = in_run(k / run, k % run);
      }
      __syncthreads();
#pragma unroll
      for (int k = 0; k < slots * steps * run; ++k) {
        in_run(k / run, k % run) = place(way, k % (steps * run), k / (steps * run));
      }
      __syncthreads();
    }
  }

  // Else the compiler keeps each term in double from the first pass, which takes all the registers.
  __device__ void hide_elements() {
    if constexpr (is_same<T, float>) {
#pragma unroll
      for (int k = 0; k < slots * steps * run; ++k) {
        asm volatile("" : "+f"(in_run(k / run, k % run)));
      }
    }
  }

  // For each run, what comes before it in the patch; and for each line, the patch's total.
  __device__ void scan_patch(State (&before)[slots * steps], State (&totals)[slots]) {
#pragma unroll
    for (int k = 0; k < slots * steps; ++k) {
      before[k] = state_of(in_run(k, 0));
#pragma unroll
      for (int e = 1; e < run; ++e) {
        before[k] = State::merge(before[k], state_of(in_run(k, e)));
      }
    }
    scan_team<steps>(before, totals);
  }

  // Replaces each state by all those before it in its line: of earlier steps, and earlier sharers.
  template <int Steps>
  // NOLINTNEXTLINE(readability-function-cognitive-complexity): its loops unroll to selects
  __device__ static void scan_team(State (&states)[slots * Steps], State (&totals)[slots]) {
    constexpr int reach = sharers * spacing < warp_size ? sharers * spacing : warp_size;
    constexpr int in_warp = spacing < reach ? reach / spacing : 1;
    constexpr int warps = sharers / in_warp;
    const int place = sharer() % in_warp;
    State* const of_warps = shared_memory<State>() + team();
    const auto total_of = [&](int k, int w) -> State& {
      const int offset = (k * warps + w) * teams;
      return of_warps[offset];
    };
    State of_warp[slots * Steps];
#pragma unroll
    for (int k = 0; k < slots * Steps; ++k) {
      State own = states[k];
#pragma unroll
      for (int distance = 1; distance < in_warp; distance *= 2) {
        const State more = from_any_lane(own, lane() - distance * spacing);
        own = place >= distance ? State::merge(more, own) : own;
      }
      const State previous = in_warp > 1 ? from_any_lane(own, lane() - spacing) : own;
      states[k] = place > 0 ? previous : State::none();
      if constexpr (warps == 1) {
        of_warp[k] = from_any_lane(own, lane() + (in_warp - 1 - place) * spacing);
      } else if (place == in_warp - 1) {
        total_of(k, sharer() / in_warp) = own;
      }
    }
    if constexpr (warps > 1) {
      __syncthreads();
    }
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      totals[s] = State::none();
#pragma unroll
      for (int k = s * Steps; k < (s + 1) * Steps; ++k) {
        State start = totals[s];
#pragma unroll
        for (int w = 0; w < warps; ++w) {
          start = w == sharer() / in_warp ? totals[s] : start;
          totals[s] = State::merge(totals[s], warps == 1 ? of_warp[k] : total_of(k, w));
        }
        states[k] = State::merge(start, states[k]);
      }
    }
    if constexpr (warps > 1) {
      __syncthreads();
    }
  }

  // A group has as many members as a team, so each thread waits for one of them. They take their
  // turns from either end, so that two levels are awaited at once.
  __device__ void look_back(const State (&own_totals)[slots], State (&earlier)[slots]) const {
    State found[slots];
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      found[s] = earlier[s] = State::none();
    }
    if (sharers == 1 || board_.patches_per_band == 1) {
      return;
    }
    Index level = band_ * board_.entries_per_band;
    bool is_last = true;
    int member = sharer();
#pragma unroll 1
    for (int count = board_.patches_per_band, own = part_; count > 1; own /= sharers) {
      const int place = own % sharers;
      if (is_last) {
        post_total(level + own, own_totals, found, count < board_.patches_per_band);
      }
      State more[slots];
      await(level + own - place + member, member < place, more);
#pragma unroll
      for (int s = 0; s < slots; ++s) {
        found[s] = State::merge(more[s], found[s]);
      }
      is_last = is_last && place == sharers - 1;
      member = sharers - 1 - member;
      level += count;
      count = (count + sharers - 1) / sharers;
    }
    scan_team<1>(found, earlier);
  }

  // Of the patch, with those that its threads have found so far if it ends a group.
  __device__ void post_total(Index entry, const State (&own_totals)[slots],
                             const State (&found)[slots], bool ends_a_group) const {
    State parts[slots];
    State totals[slots];
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      parts[s] = totals[s] = found[s];
    }
    if (ends_a_group) {
      scan_team<1>(parts, totals);
    }
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      totals[s] = State::merge(totals[s], own_totals[s]);
    }
    if (sharer() == sharers - 1) {
      post(entry, totals);
    }
  }

  [[nodiscard]] __device__ volatile Posting& word_of(Index entry, int word) const {
    return board_.words[(entry * slots * words + word) * teams + team()];
  }

  __device__ void post(Index entry, const State (&states)[slots]) const {
    unsigned bits[slots * words];
    memcpy(bits, states, sizeof bits);
#pragma unroll
    for (int w = 0; w < slots * words; ++w) {
      word_of(entry, w) = Posting{1} << 32 | bits[w];
    }
  }

  __device__ void await(Index entry, bool is_wanted, State (&states)[slots]) const {
    unsigned bits[slots * words] = {};
    for (bool is_missing = is_wanted; is_missing;) {
      is_missing = false;
#pragma unroll
      for (int w = 0; w < slots * words; ++w) {
        const Posting word = word_of(entry, w);
        bits[w] = static_cast<unsigned>(word);
        is_missing |= word >> 32 == 0;
      }
    }
    memcpy(states, bits, sizeof bits);
#pragma unroll
    for (State& state : states) {
      state = is_wanted ? state : State::none();
    }
  }

  ScanBoard board_;
  Index band_;
  int part_;
  Patch patch_;
  Patch later_;
  typename Patch::template Fragment<T> elements_{};
};

__device__ inline void clear_board(Posting* words, Index count) {
  if (const Index k = Index{blockIdx.x} * blockDim.x + thread(); k < count) {
    words[k] = 0;
  }
}

}  // namespace lazuli::detail::device
