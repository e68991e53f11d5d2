// Products with a tall matrix of a few columns, in one pass over its formula x(i, j).
#pragma once
#include <lazuli/codegen/skeletons/common/product.cuh>

namespace lazuli::detail::device {

// X*W. A thread has `Rows` rows of X in its registers, and the block has W in shared memory.
template <int P, int Q, int Threads, int Rows, class T, class X>
__device__ void multiply_rows(Index rows, const X& x, const ProductArgs<T>& with) {
  constexpr int run = 16 / sizeof(T);
  __shared__ Run<T, run> w[P][divide_up(Q, run)];
  for (int e = thread(); e < P * Q; e += Threads) {
    w[e % P][e / P / run].at[e / P % run] = with.x(e % P, e / P);
  }
  const Index top = Index{blockIdx.x} * Threads * Rows + thread();
  T held[Rows][P];
#pragma unroll
  for (int e = 0; e < Rows * P; ++e) {
    held[e % Rows][e / Rows] = x(min(top + Index{e % Rows} * Threads, rows - 1), e / Rows);
  }
  __syncthreads();
#pragma unroll 1
  for (int left = 0; left < Q; left += run) {
    T sums[Rows * run] = {};
#pragma unroll
    for (int k = 0; k < P; ++k) {
      if (k % 4 == 0) {
        __syncwarp();  // or the compiler loads all the factors first, and spills the rows
      }
      const Run<T, run> factors = w[k][left / run];
#pragma unroll
      for (int e = 0; e < Rows * run; ++e) {
        sums[e] = multiply_add(held[e % Rows][k], factors.at[e / Rows], sums[e]);
      }
    }
#pragma unroll
    for (int e = 0; e < Rows * run; ++e) {
      const Index i = top + Index{e % Rows} * Threads;
      if (const int j = left + e / Rows; i < rows && j < Q) {
        with.write(i, j, sums[e], with.old(i, j));
      }
    }
  }
}

// How the left factor, transposed, is related to the right one.
enum class Left : unsigned char { distinct, same, conjugate };
// Which way neighbouring threads read.
enum class Across : unsigned char { rows, cols };

// X'*Y. A block stages `Height` rows at a time. Each Side × Side tile of the result has `Lanes`
// threads, which share those rows. Blocks then add their sums in two rounds, in a fixed order:
// within each `Group` of blocks, and then across the groups, of which there are no more than that.
template <class T, int P, int Q, Left Kind, Across Way, int Threads, int Side, int Lanes,
          int Height, int Group>
class Gram {
 public:
  template <class X, class Y>
  __device__ void accumulate(Index rows, const X& x, const Y& y) {
    for (Index top = Index{blockIdx.x} * Height; top < rows; top += Index{gridDim.x} * Height) {
      if constexpr (tiles > 1) {
        add_staged(top, rows, x, y);
      } else if (rows - top >= Height) {
        add_rows<Height / Threads>(top + thread(), x, y);
      } else {
        for (Index i = top + thread(); i < rows; i += Threads) {
          add_rows<1>(i, x, y);
        }
      }
    }
  }

  // `partials` has room for each block's sums and each group's, and `arrivals` for a counter more
  // than there are groups.
  __device__ void finish(T* partials, unsigned* arrivals, const ProductArgs<T>& with) {
    write_own(partials + Index{blockIdx.x} * P * Q);
    const auto blocks = static_cast<int>(gridDim.x);
    const auto groups = static_cast<int>(divide_up(blocks, Group));
    const int own = static_cast<int>(blockIdx.x) / Group;
    T* of_groups = partials + Index{blocks} * P * Q;
    const bool is_last = sum_if_last(arrivals + 1 + own, partials + Index{own} * Group * P * Q,
                                     min(Group, blocks - own * Group),
                                     [&](int e, T sum) { of_groups[own * P * Q + e] = sum; });
    if (is_last) {
      sum_if_last(arrivals, of_groups, groups,
                  [&](int e, T sum) { with.write(e % P, e / P, sum, with.old(e % P, e / P)); });
    }
  }

 private:
  static constexpr int down = divide_up(P, Side);
  static constexpr int across = divide_up(Q, Side);
  // Of a symmetric result, those in the lower triangle.
  static constexpr int tiles = Kind == Left::distinct ? down * across : down * (down + 1) / 2;
  static constexpr int left_start = Kind == Left::distinct ? across * Side : 0;
  using Column = T[Height + 2];
  using Staged = Column[left_start + down * Side];

  struct Tile {
    int row;
    int col;
  };

  __device__ static Tile tile_of(int k) {
    Tile tile{k, 0};
    for (; tile.row >= down && tile.col < across; ++tile.col) {
      tile.row -= Kind == Left::distinct ? down : down - 1 - tile.col;
    }
    return tile;
  }

  // With one tile, threads have nothing to share.
  template <int Rows, class X, class Y>
  __device__ void add_rows(Index first, const X& x, const Y& y) {
    T left[Rows][P];
    T right[Rows][Q];
#pragma unroll
    for (int e = 0; e < Rows * Q; ++e) {
      right[e % Rows][e / Rows] = y(first + Index{e % Rows} * Threads, e / Rows);
    }
#pragma unroll
    for (int e = 0; e < Rows * P; ++e) {
      left[e % Rows][e / Rows] = Kind == Left::distinct
                                     ? x(first + Index{e % Rows} * Threads, e / Rows)
                                     : right[e % Rows][e / Rows % Q];
    }
#pragma unroll
    for (int e = 0; e < Rows * P * Q; ++e) {
      if (const int i = e % P, j = e / P % Q; Kind == Left::distinct || i >= j) {
        add(i, j, left[e / (P * Q)][i], right[e / (P * Q)][j]);
      }
    }
  }

  template <class X, class Y>
  __device__ void add_staged(Index top, Index rows, const X& x, const Y& y) {
    Staged& staged = *shared_memory<Staged>();
    stage<Q>(y, top, rows, staged);
    if constexpr (Kind == Left::distinct) {
      stage<P>(x, top, rows, staged + left_start);
    }
    __syncthreads();
    if (const auto [row, col] = tile_of(thread() / Lanes); thread() < tiles * Lanes) {
      multiply(staged + left_start + row * Side, staged + col * Side);
    }
    __syncthreads();
  }

  __device__ void add(int i, int j, T left, T right) {
    T& sum = sums_[i + j * Side];
    sum = multiply_add(Kind == Left::conjugate ? conj(left) : left, right, sum);
  }

  // A thread keeps to a few columns, so that it needs few addresses, and few of a repeated row.
  template <int Cols, class Formula>
  __device__ static void stage(const Formula& formula, Index top, Index rows, Column* staged) {
    if (rows - top < Height) {
      for (int e = thread(); e < Height * Cols; e += Threads) {
        staged[e / Height][e % Height] =
            top + e % Height < rows ? formula(top + e % Height, e / Height) : T{};
      }
      return;
    }
    constexpr int teams = Cols >= 8 ? 8 : 2 + Cols / 4 * 2;
    constexpr int team = Threads / teams < Height ? Threads / teams : Height;
    constexpr int tall = Way == Across::rows ? team : Threads / Cols;
    constexpr int wide = Way == Across::rows ? Threads / team : Cols;
    constexpr int deep = divide_up(Height, tall);
    constexpr int count = deep * divide_up(Cols, wide);
    const int first_row = Way == Across::rows ? thread() % tall : thread() / wide;
    const int first_col = Way == Across::rows ? thread() / tall : thread() % wide;
    const auto step = [](int k) { return k % deep * tall; };
    const auto col = [&](int k) { return first_col + k / deep * wide; };
    const auto exists = [&](int k) {
      return (Height % tall == 0 || first_row + step(k) < Height) &&
             (Cols % wide == 0 || col(k) < Cols) && (tall * wide == Threads || first_row < tall);
    };
    T held[count];
    // Past an edge it reads the first element, so that no load waits for a branch.
#pragma unroll
    for (int k = 0; k < count; ++k) {
      held[k] = formula(exists(k) ? top + first_row + step(k) : top, exists(k) ? col(k) : 0);
    }
#pragma unroll
    for (int k = 0; k < count; ++k) {
      if (exists(k)) {
        staged[col(k)][first_row + step(k)] = held[k];
      }
    }
  }

  __device__ void multiply(const Column* left, const Column* right) {
#pragma unroll 2
    for (int top = 0; top < Height; top += Lanes) {
      const int i = top + thread() % Lanes;
#pragma unroll
      for (int e = 0; e < Side * Side; ++e) {
        add(e % Side, e / Side, left[e % Side][i], right[e / Side][i]);
      }
    }
  }

  __device__ void write_own(T* own) {
    constexpr int together = Lanes < warp_size ? Lanes : warp_size;
    auto* of_teams = shared_memory<T[Side * Side]>();
    constexpr int at_once = together < Side * Side ? together : Side * Side;
#pragma unroll
    for (int first = 0; first < Side * Side; first += at_once) {
      T some[at_once];
#pragma unroll
      for (int e = 0; e < at_once; ++e) {
        some[e] = sums_[first + e];
      }
      const T sum = sums_over_lanes<together>(some);
      if (thread() % (together / at_once) == 0) {
        of_teams[thread() / together][first + thread() % together * at_once / together] = sum;
      }
    }
    __syncthreads();
    for (int k = thread(); k < tiles * Side * Side; k += Threads) {
      const int tile = k / (Side * Side);
      T sum{};
      for (int team = 0; team < Lanes / together; ++team) {
        sum = sum + of_teams[tile * (Lanes / together) + team][k % (Side * Side)];
      }
      const int i = tile_of(tile).row * Side + k % Side;
      const int j = tile_of(tile).col * Side + k / Side % Side;
      if (i < P && j < Q && (Kind == Left::distinct || i >= j)) {
        write_with_image(own, i, j, sum);
      }
    }
  }

  // The upper triangle of a symmetric result is the exact image of the lower one.
  __device__ static void write_with_image(T* own, int i, int j, T sum) {
    own[i + j * P] = Kind == Left::conjugate && i == j ? T{real(sum)} : sum;
    if (Kind != Left::distinct && i > j) {
      own[j + i * P] = Kind == Left::conjugate ? conj(sum) : sum;
    }
  }

  template <class Write>
  __device__ static bool sum_if_last(unsigned* counter, const T* terms, int count,
                                     const Write& write) {
    __syncthreads();
    if (__syncthreads_or(thread() == 0 && arrives_last(counter, count) ? 1 : 0) == 0) {
      return false;
    }
    for (int e = thread(); e < P * Q; e += Threads) {
      T sum{};
#pragma unroll
      for (int k = 0; k < Group; ++k) {
        const T term = terms[min(k, count - 1) * P * Q + e];
        sum = k < count ? sum + term : sum;
      }
      write(e, sum);
    }
    return true;
  }

  T sums_[Side * Side] = {};
};

}  // namespace lazuli::detail::device
