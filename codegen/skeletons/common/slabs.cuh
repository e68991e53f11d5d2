// Forward substitution for one right side, in slabs of 32 rows. A block takes one slab. Its warps
// share out the tiles beside the diagonal, and multiply each by an earlier slab's solution as that
// arrives. The first warp has the tile whose solution comes last, and then substitutes.
//
//   | \       |  slab 0
//   | 0 \     |  slab 1 waits for slab 0
//   | 1 0 \   |  slab 2 waits for slabs 0 and 1
//   | 2 1 0 \ |  each tile shows the warp that takes it
//
// Slabs must be handed out in order, so that a block waits only for blocks that are running.
#pragma once
#include <lazuli/codegen/skeletons/common/divisor.cuh>
#include <lazuli/codegen/skeletons/common/product.cuh>
#include <lazuli/codegen/steps/shared/slab_sizes.cuh>

namespace lazuli::detail::device {

// A lane's row of a square of 32 by 32 elements.
template <class T>
using TileRow = T[warp_size];

// The lanes read along whichever direction is contiguous, and exchange what they have read if
// that is along the rows.
template <class T, class Element>
__device__ void load_tile(bool rows_are_contiguous, const Element& element, TileRow<T>& row) {
#pragma unroll
  for (int k = 0; k < warp_size; ++k) {
    row[k] = rows_are_contiguous ? element(k, lane()) : element(lane(), k);
  }
  if (!rows_are_contiguous) {
    return;
  }
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    const bool is_high = (lane() & distance) != 0;
#pragma unroll
    for (int k = 0; k < warp_size; ++k) {
      if ((k & distance) == 0) {
        const T got = from_lane(is_high ? row[k] : row[k + distance], lane() ^ distance);
        row[k] = is_high ? got : row[k];
        row[k + distance] = is_high ? row[k + distance] : got;
      }
    }
  }
}

// A ring in which the slabs leave their solutions. Each word of a solution travels with its slab's
// number in one 8-byte access, which spares the fences and the second trip that a flag would take.
template <class T>
class Mailbox {
 public:
  __device__ Mailbox(Letter* letters, int slots) : letters_(letters), slots_(slots) {}

  [[nodiscard]] __device__ int slot_of(int slab) const { return slab % slots_; }

  __device__ void post(int slab, int slot, T value) const {
    unsigned parts[words];
    memcpy(parts, &value, sizeof parts);
#pragma unroll
    for (int word = 0; word < words; ++word) {
      letter(slot, word) = static_cast<Letter>(slab + 1) << 32 | parts[word];
    }
  }

  // A warp whose turn is far off sleeps between its looks, or it would hold up the next in line.
  [[nodiscard]] __device__ T receive(int slab, int slabs_between) const {
    const int slot = slot_of(slab);
    unsigned parts[words];
    for (;;) {
      bool has_come = true;
#pragma unroll
      for (int word = 0; word < words; ++word) {
        const Letter found = letter(slot, word);
        parts[word] = static_cast<unsigned>(found);
        has_come = has_come && static_cast<int>(found >> 32) == slab + 1;
      }
      if (__all_sync(~0U, has_come ? 1 : 0) != 0) {
        break;
      }
      if (slabs_between > 1) {
        __nanosleep(min(slabs_between, 16) * 100);
      }
    }
    T value;
    memcpy(&value, parts, sizeof parts);
    return value;
  }

  // The whole block calls this, to leave zeros for the next launch.
  __device__ void clear() const {
    for (int k = thread(); k < slots_ * words * warp_size; k += static_cast<int>(blockDim.x)) {
      letters_[k] = 0;
    }
  }

 private:
  static constexpr int words = sizeof(T) / sizeof(unsigned);

  [[nodiscard]] __device__ volatile Letter& letter(int slot, int word) const {
    return letters_[(slot * words + word) * warp_size + lane()];
  }

  volatile Letter* letters_;
  int slots_;
};

// A slab's triangle on the diagonal, in shared memory. One warp calls its functions.
template <class T, OnDiagonal Diagonal>
struct alignas(16) DiagonalTile {
  T below[warp_size][warp_size];  // by columns, with zeros from the diagonal up
  T diagonal[warp_size];
  Divisor<T> divisors[warp_size];

  __device__ void take(const TileRow<T>& row) {
    T own{};
#pragma unroll
    for (int j = 0; j < warp_size; ++j) {
      below[j][lane()] = j < lane() ? row[j] : T{};
      own = j == lane() ? row[j] : own;
    }
    diagonal[lane()] = Diagonal == OnDiagonal::unit ? T{1} : own;
    divisors[lane()] = Divisor<T>(own);
  }

  // Every lane finds four unknowns at a time, so that the chain has a quarter of the shuffles,
  // which take longer than the arithmetic. It is right only if every unknown is finite.
  [[nodiscard]] __device__ T solve(T rest) const {
    constexpr int group = 4;
#pragma unroll
    for (int first = 0; first < warp_size; first += group) {
      T x[group];
#pragma unroll
      for (int k = 0; k < group; ++k) {
        x[k] = from_lane(rest, first + k);
      }
#pragma unroll
      for (int k = 0; k < group; ++k) {
        x[k] = divided(x[k], first + k);
#pragma unroll
        for (int later = k + 1; later < group; ++later) {
          x[later] = multiply_add(-below[first + k][first + later], x[k], x[later]);
        }
        rest = multiply_add(-below[first + k][lane()], x[k], rest);
      }
    }
    return divided(rest, lane());
  }

  // An infinity reaches only the rows whose band meets it.
  [[nodiscard]] __device__ __noinline__ T solve_step_by_step(T value, Index width) const {
#pragma unroll 1
    for (int j = 0; j < warp_size; ++j) {
      const T known = from_lane(value, j);
      const T unknown = Diagonal == OnDiagonal::unit ? known : known / diagonal[j];
      const T rest = multiply_add(-below[j][lane()], unknown, value);
      value = j < lane() && lane() - j <= width ? rest : value;
      value = j == lane() ? unknown : value;
    }
    return value;
  }

 private:
  [[nodiscard]] __device__ T divided(T value, int j) const {
    return Diagonal == OnDiagonal::unit ? value : divisors[j](value);
  }
};

// `Triangle` is a lower one. It has `sizes`, `diagonal`, and `load(top, left, row)`, which gives
// zeros for the elements that it lacks.
template <class T, int Threads, class Triangle>
class Slab {
 public:
  // NOLINTNEXTLINE(readability-non-const-parameter): the mailbox writes to the letters
  __device__ Slab(const Triangle& a, int slab, Letter* letters)
      : a_(a), slab_(slab), mail_(letters, a.sizes.slots()) {}

  // The first warp gives its rows' right sides and gets their solutions. Each warp calls
  // `observe(row, x)` for its tiles, with the solutions that it multiplied them by.
  template <class Observe>
  __device__ T solve(T given, const Observe& observe) const {
    __shared__ Square square;
    TileRow<T> row;
    if (warp() == warps - 1) {
      a_.load(top_of(slab_), top_of(slab_), row);
      square.take(row);
    }
    const bool is_last = slab_ == a_.sizes.slabs() - 1;
    int slot = is_last ? 0 : mail_.slot_of(slab_);
    asm volatile("" : "+r"(slot));  // so that it is found before the wait
    T sum{};
    T x{};
    const int sources = min(slab_, a_.sizes.reach());
    const int tiles = (sources - warp() + warps - 1) / warps;
    for (int between = warp() + (tiles - 1) * warps; between >= 0; between -= warps) {
      const int source = slab_ - 1 - between;
      a_.load(top_of(slab_), top_of(source), row);
      x = mail_.receive(source, between);
      sum = sum + times(row, x, (between + 1) * Index{warp_size} + lane() - a_.sizes.width);
      if (between > 0) {
        observe(row, x);
      }
    }
    sum = sum_of_parts<warp_size, warps>(sum);
    if (is_last) {
      mail_.clear();
    }
    if (warp() != 0) {
      return {};
    }
    T solution = square.solve(given - sum);
    if (__any_sync(~0U, top_of(slab_) + lane() < a_.sizes.rows && !is_finite(solution))) {
      solution = square.solve_step_by_step(given - sum, a_.sizes.width);
    }
    if (!is_last) {
      mail_.post(slab_, slot, solution);
    }
    if (sources > 0) {
      observe(row, x);
    }
#pragma unroll
    for (int j = 0; j < warp_size; ++j) {
      row[j] = j == lane() ? square.diagonal[j] : square.below[j][lane()];
    }
    observe(row, solution);
    return solution;
  }

 private:
  using Square = DiagonalTile<T, Triangle::diagonal>;
  static constexpr int warps = Threads / warp_size;

  __device__ static Index top_of(int slab) { return Index{slab} * warp_size; }

  // The columns before `first` are outside the band, and must not turn an infinity into NaN.
  __device__ static T times(const TileRow<T>& row, T x, Index first) {
    const int skipped = static_cast<int>(max(first, Index{0}));
    T sums[4] = {};
#pragma unroll
    for (int j = 0; j < warp_size; ++j) {
      const T more = multiply_add(row[j], from_lane(x, j), sums[j % 4]);
      sums[j % 4] = j >= skipped ? more : sums[j % 4];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  Triangle a_;
  int slab_;
  Mailbox<T> mail_;
};

}  // namespace lazuli::detail::device
