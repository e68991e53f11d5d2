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

struct Tiles {
  const TileStart* starts;
  Index count;
  int joined;  // so many neighbours count as one tile here
  int items;   // in such a tile
  int items_of_a_row;
  unsigned* is_there;  // for each carry; zero before and after the kernel
  void* carries;
};

// A team of `Width` lanes has it. A product with many columns has a carry for each group of them.
template <int Width>
class Tile {
 public:
  using Team = Lanes<Width, Width == warp_size ? Pace::in_step : Pace::own>;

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

  // The whole team calls it, and write(k) fills carry number k.
  template <class Write>
  __device__ void leave_carry(const Write& write) const {
    write(carry_);
    __threadfence();
    Team::wait();
    if (Team::rank() == 0) {
      *static_cast<volatile unsigned*>(tiles_.is_there + carry_) = 1;
    }
  }

  // Those of the first row. They are so many, and the last is just before this tile's own.
  __device__ int wait_for_carries() const {
    const Index item = pattern_.starts[begin.row] + Index{tiles_.items_of_a_row} * begin.row;
    const auto count = static_cast<int>(carry_ / groups_ - item / tiles_.items);
    constexpr int in_flight = 4;
    for (int first = Team::rank(); first < count; first += in_flight * Width) {
      const auto flag = [&](int k)->volatile unsigned& {
        return tiles_.is_there[carry_before(first + k * Width < count ? first + k * Width : first)];
      };
      for (unsigned are_there = 0; are_there == 0;) {
        are_there = 1;
#pragma unroll
        for (int k = 0; k < in_flight; ++k) {
          are_there &= flag(k);
        }
      }
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
        flag(k) = 0;
      }
    }
    __threadfence();
    Team::wait();
    return count;
  }

  [[nodiscard]] __device__ Index carry_before(int k) const { return carry_ - (k + 1) * groups_; }

  TileStart begin;
  TileStart end;

 private:
  const Tiles& tiles_;
  const CsrPattern& pattern_;
  Index carry_;
  Index groups_;
};

}  // namespace lazuli::detail::device
