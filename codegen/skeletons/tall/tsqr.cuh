// Householder's QR of a tall matrix, in one pass. Each block reduces a share of the rows to a
// triangle, and later launches do the same to the stack of those triangles.
//
//   | R |    A block reflects one tile of rows after another into its triangle. The tile is in
//   | t |    registers: a team of `Width` lanes has two of its columns.
//
// Q is formed by going through the same steps backwards, from the identity.
#pragma once
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/skeletons/factors/householder.cuh>
#include <lazuli/codegen/steps/shared/tall_tiles.cuh>

namespace lazuli::detail::device::tall {

// What one launch works on.
template <class T>
struct Level {
  Strided<T> matrix;
  Strided<T> sides;       // columns after the matrix's own, which are only reflected
  Strided<T> reflectors;  // which Q then takes the place of
  Strided<T> triangles;   // one for each block, stacked
  T* taus;                // n for each tile; null unless Q is wanted
  Index rows;
  Index share;  // the rows of each block but the last, which has the rest
  Index tiles;  // that a block can have
  int n;
  int columns;  // with the sides
  Rows kind;
  const bool* is_done;  // by another method; or null

  [[nodiscard]] __device__ bool is_needed() const { return is_done == nullptr || !*is_done; }
};

template <class T, int Width>
class Tile {
 protected:
  using Team = Lanes<Width>;
  static constexpr int height = rows_of_a_thread(sizeof(T));
  static constexpr int tile_rows = height * Width;
  static constexpr int run = 16 / sizeof(T);

  // A reflector in shared memory, where each lane finds runs of its own rows.
  struct Vector {
    Run<T, run> runs[height / run][Width];
    T tau;
  };

  // The steps of a tile. The triangle gets its rows from `filled` on out of the tile.
  struct Steps {
    int first;
    int end;
    int filled;
  };

  // A block's first triangle in a stack is where it starts from, and no tile.
  __device__ explicit Tile(const Level<T>& level)
      : level_(level),
        start_(blockIdx.x * level.share),
        first_(start_ + (level.kind == Rows::triangles ? level.n : 0)),
        end_(blockIdx.x + 1 == gridDim.x ? level.rows : start_ + level.share) {}

  __device__ static int col(int c) { return thread() / Width * 2 + c; }
  __device__ static int row(int h) { return h * Width + Team::rank(); }
  // Whether any column of the warp is that one or a later one.
  __device__ static bool reaches(int k) { return (warp() + 1) * (2 * warp_size / Width) > k; }

  [[nodiscard]] __device__ Index tiles() const { return divide_up(end_ - first_, tile_rows); }
  [[nodiscard]] __device__ Index top_of(Index tile) const { return first_ + tile * tile_rows; }
  [[nodiscard]] __device__ int rows_in(Index tile) const {
    return static_cast<int>(min(end_ - top_of(tile), Index{tile_rows}));
  }

  [[nodiscard]] __device__ Steps steps_of(Index tile) const {
    const int n = level_.n;
    if (level_.kind == Rows::triangles) {
      const auto in_triangle = static_cast<int>(tile * tile_rows % n);
      return {in_triangle + rows_in(tile) <= n ? in_triangle : 0, n, n};
    }
    const auto filled = static_cast<int>(min(tile * tile_rows, Index{n}));
    return {0, min(n, filled + tile_rows), filled};
  }

  [[nodiscard]] __device__ T& triangle(int k, int j) const {
    return level_.triangles(Index{blockIdx.x} * level_.n + k, j);
  }
  [[nodiscard]] __device__ T& tau(Index tile, int k) const {
    return level_.taus[(blockIdx.x * level_.tiles + tile) * level_.n + k];
  }

  // Row k of the triangle, if k is less than `end`.
  __device__ void load_top(T (&top)[2], int k, int end) const {
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      top[c] = 0 <= k && k < end && col(c) < level_.columns ? triangle(k, col(c)) : T{};
    }
  }

  // The columns from `first` on, and their elements in the triangle's row.
  __device__ void reflect(const Vector& v, T scale, int first, T (&top)[2]) {
    T sums[2][2] = {};
    for_each_element(v, [&](int h, T element) {
      sums[0][h % 2] = multiply_add(conj(element), at_[0][h], sums[0][h % 2]);
      sums[1][h % 2] = multiply_add(conj(element), at_[1][h], sums[1][h % 2]);
    });
    T shares[2];
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      const T sum = top[c] + Team::total(sums[c][0] + sums[c][1]);
      shares[c] = col(c) >= first ? -scale * sum : T{};
      top[c] = top[c] + shares[c];
    }
    // There are no registers to keep the reflector in, so it is read again.
    asm volatile("" ::: "memory");
    for_each_element(v, [&](int h, T element) {
      at_[0][h] = multiply_add(element, shares[0], at_[0][h]);
      at_[1][h] = multiply_add(element, shares[1], at_[1][h]);
    });
  }

  __device__ void store(Index tile) const {
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      const int rows = col(c) < level_.n ? rows_in(tile) : 0;
      T* const first = &level_.reflectors(top_of(tile) + row(0), col(c));
#pragma unroll
      for (int h = 0; h < height; ++h) {
        if (row(h) < rows) {
          first[h * Width * level_.reflectors.array.row_stride] = at_[c][h];
        }
      }
    }
  }

  // Calls visit(element in the stack, element of the block's triangle).
  template <class Visit>
  __device__ void pair_with_first_triangle(const Visit& visit) const {
    const int size = level_.kind == Rows::triangles ? level_.n * level_.columns : 0;
#pragma unroll 4
    for (int e = thread(); e < size; e += static_cast<int>(blockDim.x)) {
      const int k = e / level_.columns;
      const int j = e - k * level_.columns;
      visit(level_.matrix(start_ + k, j), triangle(k, j));
    }
    __syncthreads();
  }

  const Level<T>& level_;
  Index start_;
  Index first_;
  Index end_;
  T at_[2][height];

 private:
  template <class Visit>
  __device__ static void for_each_element(const Vector& v, const Visit& visit) {
#pragma unroll
    for (int h = 0; h < height; h += run) {
      const Run<T, run> elements = v.runs[h / run][Team::rank()];
#pragma unroll
      for (int e = 0; e < run; ++e) {
        visit(h + e, elements.at[e]);
      }
    }
  }
};

// What the launches leave beside R.
template <class T>
struct Notes {
  unsigned long long* counted;  // non-finite elements so far; zero before and after them all
  Index* non_finite;
  // For each row of R, the norm of its reflectors without their first elements, up to 1. The test
  // of the pivots reads it as if it were the one row of the reflectors.
  Strided<T> reach;
};

template <class T, int Width>
class Reduction : Tile<T, Width> {
  using Base = Tile<T, Width>;
  using Base::at_, Base::col, Base::height, Base::level_, Base::row, Base::run;
  using typename Base::Steps, typename Base::Vector;
  using R = RealOf<T>;

 public:
  __device__ Reduction(const Level<T>& level, const Notes<T>& notes) : Base(level), notes_(notes) {}

  __device__ void reduce() {
    if (!level_.is_needed()) {
      return write_count();
    }
    this->pair_with_first_triangle([](const T& stacked, T& own) { own = stacked; });
#pragma unroll 1
    for (Index tile = 0; tile < this->tiles(); ++tile) {
      load(tile);
      const Steps steps = this->steps_of(tile);
      this->load_top(next_top_, steps.first, steps.filled);
#pragma unroll 1
      for (int pair = steps.first / 2; 2 * pair < steps.end; ++pair) {
#pragma unroll
        for (int c = 0; c < 2; ++c) {
          if (const int k = 2 * pair + c; steps.first <= k && k < steps.end) {
            step(tile, k, c, steps.filled);
          }
        }
      }
      if (level_.taus != nullptr) {
        this->store(tile);
      }
      __syncthreads();
    }
    write_notes();
  }

 private:
  __device__ void load(Index tile) {
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      const bool is_side = col(c) >= level_.n;
      const Strided<T> from = is_side ? level_.sides : level_.matrix;
      const T* const first = &from(this->top_of(tile) + row(0), col(c) - (is_side ? level_.n : 0));
      const int rows = col(c) < level_.columns ? this->rows_in(tile) : 0;
#pragma unroll
      for (int h = 0; h < height; ++h) {
        at_[c][h] = row(h) < rows ? first[h * Width * from.array.row_stride] : T{};
      }
    }
    count_and_clear_non_finite();
  }

  // Of the matrix, and not of its sides.
  __device__ void count_and_clear_non_finite() {
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      T zero{};
#pragma unroll
      for (const T element : at_[c]) {
        zero = multiply_add(element, T{}, zero);
      }
      if (!is_zero(zero) && col(c) < level_.n && level_.kind == Rows::given) {
        unsigned count = 0;
#pragma unroll
        for (T& element : at_[c]) {
          count += is_finite(element) ? 0 : 1;
          element = is_finite(element) ? element : T{};
        }
        atomicAdd(notes_.counted, count);
      }
    }
  }

  // The two columns of a team take turns at two reflectors, so that one barrier serves a step.
  __device__ void step(Index tile, int k, int c, int filled) {
    __shared__ Vector reflectors[2];
    T top[2] = {next_top_[0], next_top_[1]};
    this->load_top(next_top_, k + 1, filled);
    if (k >= filled) {
      take_row(k - filled, k, top);
    }
    if (col(c) == k) {
      top[c] = make_reflector(c, top[c], reflectors[c]);
      if (level_.taus != nullptr && row(0) == 0) {
        this->tau(tile, k) = reflectors[c].tau;
      }
    }
    __syncthreads();
    if (this->reaches(k + 1)) {
      this->reflect(reflectors[c], conj(reflectors[c].tau), k + 1, top);
    }
#pragma unroll
    for (int each = 0; each < 2; ++each) {
      if (row(0) == 0 && col(each) < level_.columns && (col(each) >= k || k >= filled)) {
        this->triangle(k, col(each)) = top[each];
      }
    }
  }

  // A triangle that began as zeros would make Q no more orthogonal than Gram and Schmidt's.
  __device__ void take_row(int i, int first, T (&top)[2]) {
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      const int own = col(c) >= first ? i - row(0) : -1;
      T taken{};
#pragma unroll
      for (int h = 0; h < height; ++h) {
        taken = own == h * Width ? at_[c][h] : taken;
        at_[c][h] = own == h * Width ? T{} : at_[c][h];
      }
      top[c] = Base::Team::from(taken, i);
    }
  }

  // Returns the diagonal element.
  __device__ T make_reflector(int c, T first, Vector& v) {
    using Team = Lanes<Width, Pace::own>;
    constexpr R limit = static_cast<R>(is_same<R, float> ? 0x1p60 : 0x1p600);
    const auto squares = [&] {
      R sums[4] = {};
#pragma unroll
      for (int h = 0; h < height; ++h) {
        sums[h % 4] = squared_size(at_[c][h], sums[h % 4]);
      }
      return Team::total((sums[0] + sums[1]) + (sums[2] + sums[3]));
    };
    R rest = squares();
    R scale = 1;
    if (!(rest > 1 / limit && squared_size(first, rest) < limit)) {
      R largest = rough_size(first);
#pragma unroll
      for (const T element : at_[c]) {
        largest = fmax(largest, rough_size(element));
      }
      scale = scale_for(Team::largest(largest));
#pragma unroll
      for (T& element : at_[c]) {
        element = element * scale;
      }
      rest = squares();
    }
    const Reflector<T> reflector(first * scale, rest);
#pragma unroll
    for (int h = 0; h < height; h += run) {
      Run<T, run> elements;
#pragma unroll
      for (int e = 0; e < run; ++e) {
        elements.at[e] = at_[c][h + e] = at_[c][h + e] * reflector.factor;
      }
      v.runs[h / run][Team::rank()] = elements;
    }
    if (Team::rank() == 0) {
      v.tau = reflector.tau;
    }
    reach_[c] = fma(rest, squared_size(reflector.factor), reach_[c]);
    return reflector.beta * scale_for(scale);
  }

  // R's rows have come down from the first block of each launch.
  __device__ void write_notes() const {
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      if (blockIdx.x == 0 && row(0) == 0 && col(c) < level_.n) {
        T& reach = notes_.reach(0, col(c));
        reach =
            T{fmin(sqrt(squared_size(level_.kind == Rows::given ? T{} : reach, reach_[c])), R{1})};
      }
    }
    write_count();
  }

  __device__ void write_count() const {
    if (gridDim.x == 1 && thread() == 0) {
      *notes_.non_finite = static_cast<Index>(atomicExch(notes_.counted, 0));
    }
  }

  const Notes<T>& notes_;
  T next_top_[2];  // it is loaded a step ahead
  R reach_[2] = {};
};

// Each block's triangle is its part of Q from the level above.
template <class T, int Width>
class Expansion : Tile<T, Width> {
  using Base = Tile<T, Width>;
  using Base::at_, Base::col, Base::height, Base::level_, Base::row, Base::run;
  using typename Base::Steps, typename Base::Vector;

 public:
  __device__ explicit Expansion(const Level<T>& level) : Base(level) {}

  __device__ void expand() {
    if (!level_.is_needed()) {
      return;
    }
    for (int e = thread(); e < level_.n * level_.n && gridDim.x == 1;
         e += static_cast<int>(blockDim.x)) {
      this->triangle(e / level_.n, e % level_.n) = Convert<T>::from(e % (level_.n + 1) == 0);
    }
    __syncthreads();
#pragma unroll 1
    for (Index tile = this->tiles() - 1; tile >= 0; --tile) {
#pragma unroll
      for (int h = 0; h < height; ++h) {
        at_[0][h] = at_[1][h] = T{};
      }
      const Steps steps = this->steps_of(tile);
#pragma unroll 1
      for (int end = steps.end; end > steps.first; end -= panel) {
        reflect_by_panel(tile, max(end - panel, steps.first), end, steps.filled);
      }
      this->store(tile);
    }
    this->pair_with_first_triangle([](T& stacked, const T& own) { stacked = own; });
  }

 private:
  static constexpr int panel = 8;

  __device__ void reflect_by_panel(Index tile, int first, int end, int filled) {
    __shared__ Vector reflectors[panel];
    const int rows = this->rows_in(tile);
    for (int e = thread(); e < (end - first) * Base::tile_rows; e += static_cast<int>(blockDim.x)) {
      const int i = e % Base::tile_rows;
      const int k = e / Base::tile_rows;
      start_copy(reflectors[k].runs[i / Width / run][i % Width].at[i / Width % run],
                 &level_.reflectors(this->top_of(tile) + min(i, rows - 1), first + k), i < rows);
    }
    if (thread() < end - first) {
      start_copy(reflectors[thread()].tau, &this->tau(tile, first + thread()), true);
    }
    T next_top[2];
    this->load_top(next_top, end - 1, end);
    finish_copies();
#pragma unroll 1
    for (int k = end - 1; k >= first; --k) {
      T top[2] = {next_top[0], next_top[1]};
      this->load_top(next_top, k > first ? k - 1 : -1, end);
      if (this->reaches(k)) {
        this->reflect(reflectors[k - first], reflectors[k - first].tau, k, top);
        __syncwarp();
        put_row(k, filled, top);
      }
    }
    __syncthreads();
  }

  // Back to where it came from.
  __device__ void put_row(int k, int filled, const T (&top)[2]) {
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      if (k >= filled) {
#pragma unroll
        for (int h = 0; h < height; ++h) {
          at_[c][h] = row(h) == k - filled ? top[c] : at_[c][h];
        }
      } else if (row(0) == 0 && col(c) < level_.n) {
        this->triangle(k, col(c)) = top[c];
      }
    }
  }
};

}  // namespace lazuli::detail::device::tall
