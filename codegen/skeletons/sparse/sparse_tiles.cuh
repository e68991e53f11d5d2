// Uneven rows, cut into tiles of equal work as core/sparse/tiles.hpp has them. A row belongs to the
// tile in which it ends. Each earlier tile that has a part of it leaves that as a carry.
//
//   entries   | a a b c c c | c c c c c c | c c d d e e |
//   tile 0      writes a and b, and leaves a carry of c
//   tile 1      leaves a carry of c
//   tile 2      writes d and e, and then c, once both carries are there
//
// A tile leaves its carry before it waits for any, and blocks start in order. So no wait is
// endless.
#pragma once
#include <lazuli/codegen/skeletons/common/lanes.cuh>
#include <lazuli/codegen/steps/shared/csr.cuh>

namespace lazuli::detail::device {

struct alignas(8) TileStart {
  int row;
  int entry;
};

// A word of a carry, with a mark above it. The two arrive together, so no fence is needed.
using MarkedWord = unsigned long long;

struct Tiles {
  const TileStart* starts;
  Index count;
  int joined;  // so many neighbours count as one tile here
  int items;   // in such a tile
  int items_of_a_row;
  MarkedWord* carries;  // zero before and after the kernel
};

// A product with many columns has a carry for each group of them. Each has a state for so many
// `Places`.
template <class State, int Places>
class Tile {
 public:
  __device__ Tile(const Tiles& tiles, const CsrPattern& pattern, Index number, Index group = 0,
                  Index groups = 1)
      : begin(tiles.starts[min(number * tiles.joined, tiles.count)]),
        end(tiles.starts[min((number + 1) * tiles.joined, tiles.count)]),
        tiles_(tiles),
        pattern_(pattern),
        carry_(number * groups + group),
        groups_(groups) {}

  [[nodiscard]] __device__ bool leaves_a_carry() const {
    return end.entry > pattern_.starts[end.row];
  }
  [[nodiscard]] __device__ bool takes_carries() const {
    return begin.row < end.row && begin.entry > pattern_.starts[begin.row];
  }

  __device__ void leave_carry(const State& state, int place) const {
    unsigned parts[words];
    memcpy(parts, &state, sizeof parts);
#pragma unroll
    for (int w = 0; w < words; ++w) {
      word(carry_, w, place) = MarkedWord{1} << 32 | parts[w];
    }
  }

  // It waits for the carries of the first row, and merges every `step`th of them from `first` on.
  [[nodiscard]] __device__ State take_carries(int first, int step, int place) const {
    const Index item = pattern_.starts[begin.row] + Index{tiles_.items_of_a_row} * begin.row;
    const auto count = static_cast<int>(carry_ / groups_ - item / tiles_.items);
    constexpr int in_flight = words <= 4 ? 4 : 1;
    State all = State::none();
#pragma unroll 1
    for (; first < count; first += in_flight * step) {
      const auto carry = [&](int k) {
        return carry_ - (1 + (first + k * step < count ? first + k * step : first)) * groups_;
      };
      unsigned parts[in_flight][words];
      for (bool are_there = false; !are_there;) {
        are_there = true;
#pragma unroll
        for (int e = 0; e < in_flight * words; ++e) {
          const MarkedWord found = word(carry(e / words), e % words, place);
          parts[e / words][e % words] = static_cast<unsigned>(found);
          are_there &= found >> 32 != 0;
        }
      }
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
        if (first + k * step < count) {
          all = State::merge(all, taken(parts[k], carry(k), place));
        }
      }
    }
    return all;
  }

  TileStart begin;
  TileStart end;

 private:
  static constexpr int words = sizeof(State) / sizeof(unsigned);

  [[nodiscard]] __device__ volatile MarkedWord& word(Index carry, int w, int place) const {
    return tiles_.carries[(carry * words + w) * Places + place];
  }

  __device__ State taken(const unsigned (&parts)[words], Index carry, int place) const {
#pragma unroll
    for (int w = 0; w < words; ++w) {
      word(carry, w, place) = 0;
    }
    State state;
    memcpy(&state, parts, sizeof parts);
    return state;
  }

  const Tiles& tiles_;
  const CsrPattern& pattern_;
  Index carry_;
  Index groups_;
};

}  // namespace lazuli::detail::device
