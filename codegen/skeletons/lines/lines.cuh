// Lines of a matrix that stay in registers while they are reduced, and while the results are used.
//
// The threads that share a line are a team. It has `Sharers` threads in each block of a cluster,
// and takes `Lines` lines at a time. Each thread has `Positions` of their elements. Neighbouring
// threads have neighbours in memory, whichever way the lines run:
//
//     along memory                         across memory
//     line 0:  sharer 0 1 2 3 0 1 2 3      position 0:  team 0 1 2 3
//     line 1:  the next team               position 1:  the next sharer
#pragma once
#include <lazuli/codegen/element/reducers.cuh>
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/skeletons/common/cluster.cuh>
#include <lazuli/codegen/skeletons/common/shared_divisor.cuh>

namespace lazuli::detail::device {

enum class Running : unsigned char { along_memory, across_memory };

// `Width` neighbours in memory move together.
template <Running Way, int Teams, int Sharers, int Blocks, int Width, int Positions, int Lines>
class LinesOnChip {
  static constexpr bool runs_along = Way == Running::along_memory;
  static constexpr int positions_in_a_run = runs_along ? Width : 1;
  static constexpr int lines_in_a_run = runs_along ? 1 : Width;

 public:
  template <class T>
  struct Elements {
    Run<T, Width> runs[Lines / lines_in_a_run][Positions / positions_in_a_run];

    __device__ T& operator()(int p, int q) {
      return runs[q / lines_in_a_run][p / positions_in_a_run].at[(runs_along ? p : q) % Width];
    }
  };
  template <class T>
  using PerLine = T[Lines];
  template <class T>
  using PerPosition = T[Positions];

  // Each reduction has so many bytes of shared memory for its states.
  __device__ LinesOnChip(int length, Index count, int room_bytes)
      : length_(length),
        count_(count),
        first_(Index{blockIdx.x / Blocks} * Teams * Lines),
        room_bytes_(room_bytes) {
    if constexpr (Blocks > 1) {
      Exchange::start();
    }
  }

  // Where the lines are those of a batch's members in turn, it returns the cluster's member.
  __device__ Index keep_to_a_member(Index lines_each) {
    // NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result): a small constant.
    const auto clusters_each = static_cast<unsigned>(divide_up(lines_each, Teams * Lines));
    const Index member = blockIdx.x / Blocks / clusters_each;
    first_ = member * lines_each + Index{blockIdx.x / Blocks % clusters_each} * Teams * Lines;
    count_ = (member + 1) * lines_each;
    return member;
  }

  // Goes on to the next lines of this block, if it has any.
  __device__ bool advance() {
    first_ += Index{gridDim.x / Blocks} * Teams * Lines;
    return first_ < count_;
  }

  template <class Accessor>
  __device__ auto load(const Accessor& from) const {
    Elements<typename Accessor::Element> elements;
    for_each_run([&](int p, int q) {
      elements.runs[q / lines_in_a_run][p / positions_in_a_run] =
          load_run<Width>(from, down(p, q), across(p, q));
    });
    return elements;
  }

  // Asks the L2 cache for the lines of the cluster that comes so much later.
  template <class Accessor>
  __device__ void prefetch(const Accessor& from, int clusters) const {
    LinesOnChip later = *this;
    later.first_ += Index{clusters} * Teams * Lines;
    if (later.first_ < count_) {
      for_each_run([&](int p, int q) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(&from(later.down(p, q), later.across(p, q))));
      });
    }
  }

  template <class Accessor, class T>
  __device__ void store(const Accessor& to, const Elements<T>& elements) const {
    for_each_run([&](int p, int q) {
      if (has_position(p) && has_line(q)) {
        store_run(to, down(p, q), across(p, q),
                  elements.runs[q / lines_in_a_run][p / positions_in_a_run]);
      }
    });
  }

  // An element of an array that is not kept.
  template <class Accessor>
  __device__ auto read(const Accessor& from, int p, int q) const {
    return from(down(p, q), across(p, q));
  }
  // The same, where all lines have the same elements. The first of a run loads it.
  template <class T>
  using RunOfPositions = Run<T, positions_in_a_run>;
  template <class Accessor, class T>
  __device__ T read_position(const Accessor& from, RunOfPositions<T>& run, int p, int q) const {
    if (p % positions_in_a_run == 0 && q == 0) {
      run = load_run<positions_in_a_run>(from, runs_along ? position(p) : 0,
                                         runs_along ? 0 : position(p));
    }
    return run.at[p % positions_in_a_run];
  }
  // The same, where a line has only one.
  template <class Accessor>
  __device__ auto read_line(const Accessor& from, int q) const {
    return runs_along ? from(0, line(q)) : from(line(q), 0);
  }
  template <class Accessor, class T>
  __device__ void write_line(const Accessor& to, int q, T value) const {
    if (has_line(q) && sharer_in_cluster() == 0) {
      (runs_along ? to(0, line(q)) : to(line(q), 0)) = value;
    }
  }

  template <class Work>
  __device__ static void for_each_line(const Work& work) {
#pragma unroll
    for (int q = 0; q < Lines; ++q) {
      work(q);
    }
  }

  // Past the ends of the matrix, a thread repeats elements that exist.
  template <class Work>
  __device__ static void for_each_element(const Work& work) {
#pragma unroll
    for (int p = 0; p < Positions; ++p) {
      for_each_line([&](int q) { work(p, q); });
    }
  }

  // Every thread of a team gets the states of its lines, merged in a fixed order.
  template <class State, class Term>
  __device__ void reduce(PerLine<State>& states, const Term& term) {
#pragma unroll
    for (int p = 0; p < Positions; p += positions_in_a_run) {
      for_each_line([&](int q) {
        State of_run = term(p, q);
#pragma unroll
        for (int e = 1; e < positions_in_a_run; ++e) {
          of_run = State::merge(of_run, term(p + e, q));
        }
        of_run = has_position(p) ? of_run : State::none();
        states[q] = p == 0 ? of_run : State::merge(states[q], of_run);
      });
    }
    merge_lanes(states);
    merge_warps_and_blocks(states);
  }

  template <class State>
  __device__ static void clear(PerPosition<State>& states) {
#pragma unroll
    for (State& state : states) {
      state = State::none();
    }
  }
  template <class State>
  __device__ void add_across(PerPosition<State>& states, int p, int q, const State& term) const {
    states[p] = State::merge(states[p], has_line(q) ? term : State::none());
  }
  // The teams of a warp merge theirs, and share a column.
  template <class State, class T>
  __device__ void store_across(const PerPosition<State>& states, T* partials) const {
    constexpr int teams = warp_size / in_warp;
    T* const own = partials + (Index{blockIdx.x / Blocks} * Teams + team()) / teams * length_;
#pragma unroll
    for (int p = 0; p < Positions; ++p) {
      State state = states[p];
#pragma unroll
      for (int distance = 1; distance < teams; distance *= 2) {
        state = State::merge(state,
                             from_any_lane(state, lane() ^ distance * (runs_along ? Sharers : 1)));
      }
      if (has_position(p) && team() % teams == 0) {
        own[position(p)] = state.result();
      }
    }
  }

 private:
  // The sharers in a warp are so many, and so far apart.
  static constexpr int spacing = runs_along ? 1 : Teams;
  static constexpr int lanes_apart = spacing < warp_size ? warp_size / spacing : 1;
  static constexpr int in_warp = Sharers < lanes_apart ? Sharers : lanes_apart;
  static constexpr int warps = Sharers / in_warp;

  __device__ static int team() { return runs_along ? thread() / Sharers : thread() % Teams; }
  __device__ static int sharer() { return runs_along ? thread() % Sharers : thread() / Teams; }
  __device__ static int block() { return static_cast<int>(blockIdx.x % Blocks); }
  __device__ static int sharer_in_cluster() { return block() * Sharers + sharer(); }

  __device__ static int run_of_position(int p) {
    return (p / positions_in_a_run * Sharers * Blocks + sharer_in_cluster()) * positions_in_a_run;
  }
  __device__ static int run_of_line(int q) {
    return (q / lines_in_a_run * Teams + team()) * lines_in_a_run;
  }
  // Only a thread's last run can be past the end of a line.
  __device__ static bool is_early(int p) { return p < Positions - positions_in_a_run; }
  [[nodiscard]] __device__ bool has_position(int p) const {
    return is_early(p) || run_of_position(p) < length_;
  }
  [[nodiscard]] __device__ int lines_left() const {
    return static_cast<int>(min(count_ - first_, Index{Teams} * Lines));
  }
  [[nodiscard]] __device__ bool has_line(int q) const { return run_of_line(q) < lines_left(); }

  [[nodiscard]] __device__ Index position(int p) const {
    const Index early = Index{run_of_position(0)} + (run_of_position(p) - run_of_position(0));
    return (is_early(p) ? early : Index{min(run_of_position(p), length_ - positions_in_a_run)}) +
           p % positions_in_a_run;
  }
  [[nodiscard]] __device__ Index line(int q) const {
    return first_ + min(run_of_line(q), lines_left() - lines_in_a_run) + q % lines_in_a_run;
  }
  // Arrays are indexed along memory first.
  [[nodiscard]] __device__ Index down(int p, int q) const {
    return runs_along ? position(p) : line(q);
  }
  [[nodiscard]] __device__ Index across(int p, int q) const {
    return runs_along ? line(q) : position(p);
  }

  template <class Visit>
  __device__ static void for_each_run(const Visit& visit) {
#pragma unroll
    for (int q = 0; q < Lines; q += lines_in_a_run) {
#pragma unroll
      for (int p = 0; p < Positions; p += positions_in_a_run) {
        visit(p, q);
      }
    }
  }

  template <int Count = in_warp, class State>
  __device__ static void merge_lanes(PerLine<State>& states) {
#pragma unroll
    for (int distance = 1; distance < Count; distance *= 2) {
      for_each_line([&](int q) {
        states[q] = State::merge(states[q], from_any_lane(states[q], lane() ^ distance * spacing));
      });
    }
  }

  template <class State>
  __device__ static State& slot(State* room, int part, int q) {
    return room[(part * Lines + q) * Teams + team()];
  }

  // The lanes of each warp share out so many states of each line.
  template <int Parts, class State>
  __device__ static void gather(PerLine<State>& states, State* room) {
    constexpr int readers = Parts < in_warp ? Parts : in_warp;
    for_each_line([&](int q) {
      states[q] = slot(room, sharer() % readers, q);
#pragma unroll
      for (int part = readers; part < Parts; part += readers) {
        states[q] = State::merge(states[q], slot(room, part + sharer() % readers, q));
      }
    });
    merge_lanes<readers>(states);
  }

  // Reductions take turns at two rooms. So a barrier lies between the last read of one and its
  // next write, without being there for that.
  template <class State>
  __device__ void merge_warps_and_blocks(PerLine<State>& states) {
    const int room = reductions_ % 2 * room_bytes_;
    auto* const of_warps = reinterpret_cast<State*>(shared_memory<char>() + room);
    State* const of_blocks = of_warps + warps * Lines * Teams;
    if constexpr (warps > 1) {
      if (sharer() % in_warp == 0) {
        for_each_line([&](int q) { slot(of_warps, sharer() / in_warp, q) = states[q]; });
      }
      __syncthreads();
      if (Blocks == 1 || __all_sync(~0U, sharer() < in_warp)) {
        gather<warps>(states, of_warps);
      }
    }
    if constexpr (Blocks > 1) {
      static_assert(warps > 1);
      const Exchange exchange(reductions_, sizeof(State) * Blocks * Teams * Lines);
      for (int other = sharer(); other < Blocks && sharer() < in_warp; other += in_warp) {
        for_each_line([&](int q) { exchange.send(states[q], slot(of_blocks, block(), q), other); });
      }
      exchange.wait();
      gather<Blocks>(states, of_blocks);
    }
    ++reductions_;
  }

  int length_;
  Index count_;
  Index first_;
  int room_bytes_;
  int reductions_ = 0;
};

}  // namespace lazuli::detail::device
