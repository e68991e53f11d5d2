// A sparse matrix times many columns. Every sum has a fixed order.
#pragma once
#include <lazuli/codegen/skeletons/sparse/uneven_rows.cuh>

namespace lazuli::detail::device {

// `Depth` entries that are `Step` apart, loaded together. The last one repeats past the end.
template <Use How, int Depth, int Step, class T>
struct Entries {
  int cols[Depth];
  T values[Depth];

  template <class Stored>
  __device__ Entries(const Csr<Stored>& a, unsigned first, unsigned end) {
#pragma unroll
    for (int d = 0; d < Depth; ++d) {
      const unsigned entry = min(first + d * Step, end - 1);
      cols[d] = a.pattern.cols[entry];
      values[d] = T{used(How, a.values[entry])};
    }
  }
};

// It is aligned as far as its size allows, so that it moves in few instructions.
template <class T, int Size>
struct alignas(Size * sizeof(T) % 16 == 0 ? 16 : alignof(T)) RowOfSums {
  T at[Size];

  __device__ static RowOfSums none() { return {}; }
  __device__ static RowOfSums merge(RowOfSums a, RowOfSums b) {
#pragma unroll
    for (int c = 0; c < Size; ++c) {
      a.at[c] = a.at[c] + b.at[c];
    }
    return a;
  }
};

// A lane has `Columns` columns of X, which it loads `Width` at a time from the transpose.
// Neighbouring blocks have the same rows, so the matrix comes from memory once.
template <Use How, int Columns, int Width, class T, class X>
class ColumnGroups {
 public:
  __device__ explicit ColumnGroups(const ProductArgs<T, X>& with)
      : with_(with),
        groups_(static_cast<unsigned>(divide_up(with.columns, Columns))),
        group_(blockIdx.x % groups_),
        block_(blockIdx.x / groups_) {}

  // `Share` neighbouring lanes share the entries of a row.
  template <int Share, int Depth, class Stored>
  __device__ void multiply_even_rows(Index rows, const Csr<Stored>& a) const {
    const Index i = (block_ * blockDim.x + thread()) / Share;
    const unsigned end = i < rows ? a.pattern.starts[i + 1] : 0;
    Sums sums{};
#pragma unroll 1
    for (unsigned first = (i < rows ? a.pattern.starts[i] : 0) + Lanes<Share>::rank(); first < end;
         first += Share * Depth) {
      const Entries<How, Depth, Share, T> entries(a, first, end);
#pragma unroll
      for (int k = 0; k < Depth * Columns / Width; ++k) {
        const int d = k % Depth;
        add_run(entries.values[d], entries.cols[d], k / Depth * Width, first + d * Share < end,
                sums);
      }
    }
    sums = Lanes<Share>::merged(sums, Sums::merge);
    if (i < rows && Lanes<Share>::rank() == 0) {
      write(i, sums);
    }
  }

  template <int Threads, int Run, class Stored>
  __device__ void multiply_uneven_rows(Index rows, const Csr<Stored>& a, const Tiles& tiles) const {
    const auto term = [&](Index /*i*/, Index j, Entry entry) {
      const T factor{used(How, entry.value_in(a.values))};
      Sums products{};
#pragma unroll
      for (int c = 0; c < Columns; c += Width) {
        add_run(factor, j, c, true, products);
      }
      return products;
    };
    UnevenRows<Threads, Run, Sums>(block_, rows, a.pattern, tiles,
                                   are_aligned(a.pattern.cols, a.values), group_, groups_)
        .reduce(term, [&](Index i, const Sums& sums) {
          write(i, sums);
          return Nothing{};
        });
  }

 private:
  using Sums = RowOfSums<T, Columns>;

  [[nodiscard]] __device__ Index column(int c) const { return Index{group_} * Columns + c; }

  // It loads even what does not count, so that no branch holds up the loads.
  __device__ void add_run(T factor, Index j, int c, bool counts, Sums& sums) const {
    const auto run = load_run<Width>(with_.x, min(column(c), with_.columns - Width), j);
#pragma unroll
    for (int w = 0; w < Width; ++w) {
      sums.at[c + w] = counts ? multiply_add(factor, run.at[w], sums.at[c + w]) : sums.at[c + w];
    }
  }

  __device__ void write(Index i, const Sums& sums) const {
    T old[Columns];
#pragma unroll
    for (int c = 0; c < Columns; ++c) {
      old[c] = column(c) < with_.columns ? with_.old(i, column(c)) : T{};
    }
#pragma unroll
    for (int c = 0; c < Columns; ++c) {
      if (column(c) < with_.columns) {
        with_.write(i, column(c), sums.at[c], old[c]);
      }
    }
  }

  ProductArgs<T, X> with_;
  unsigned groups_;
  unsigned group_;
  Index block_;
};

// X is row-major. `Across` neighbouring threads have one task, and each has `Runs` runs of `Width`
// columns. The accessors are of the transposes, in which a run goes down a column.
template <Use How, int Across, int Runs, int Width, int Depth, class T, class Y>
class RowRuns {
 public:
  // Neighbouring blocks have the same tasks, for the next group of columns.
  __device__ RowRuns(Contiguous<T> x, Y y, Index columns, T alpha, T beta)
      : x_(x),
        y_(y),
        columns_(columns),
        alpha_(alpha),
        beta_(beta),
        groups_(static_cast<unsigned>(divide_up(columns, Index{Across} * Runs * Width))),
        group_(blockIdx.x % groups_),
        team_((Index{blockIdx.x / groups_} * blockDim.x + thread()) / Across),
        place_(static_cast<int>(Index{blockIdx.x / groups_} * blockDim.x + thread() -
                                team_ * Across)) {}

  // A task is a row, whose entries `Share` teams share. They are in one warp, or are a block.
  template <int Share, class Stored>
  __device__ void multiply_rows(Index rows, const Csr<Stored>& a) const {
    const Index i = team_ / Share;
    const auto turn = static_cast<unsigned>(team_ % Share);
    Sums sums{};
    if (i < rows) {
      add_entries<Share, Fetching::in_turn>(a, a.pattern.starts[i] + turn, a.pattern.starts[i + 1],
                                            sums, [](unsigned /*entry*/) {});
    }
#pragma unroll
    for (int distance = Across; distance < min(Share * Across, warp_size); distance *= 2) {
      sums = Sums::merge(sums, Warp::from(sums, lane() ^ distance));
    }
    if constexpr (constexpr int warps = Share * Across / warp_size; warps > 1) {
      __shared__ Sums of_warps[warps][Across];
      if (lane() < Across) {
        of_warps[warp()][place_] = sums;
      }
      __syncthreads();
      for (int other = 1; other < warps && turn == 0; ++other) {
        sums = Sums::merge(sums, of_warps[other][place_]);
      }
    }
    if (i < rows && turn == 0) {
      write(i, sums);
    }
  }

  // A task is a tile.
  template <class Stored>
  __device__ void multiply_tiles(Index rows, const Csr<Stored>& a, const Tiles& tiles) const {
    const Tile<Sums, Across> tile(tiles, a.pattern, team_, group_, groups_);
    const bool takes_carries = tile.takes_carries();
    const auto end_of = [&](Index i) -> unsigned { return a.pattern.starts[min(i + 1, rows)]; };
    Sums sums{};
    Sums of_first_row{};
    int row = tile.begin.row;
    unsigned row_end = end_of(row);
    const auto finish_row = [&] {
      if (takes_carries && row == tile.begin.row) {
        of_first_row = sums;
      } else {
        write(row, sums);
      }
      sums = {};
      row_end = end_of(++row);
    };
    add_entries<1, Fetching::ahead>(a, tile.begin.entry, tile.end.entry, sums, [&](unsigned entry) {
#pragma unroll 1
      while (entry >= row_end) {  // NOLINT(bugprone-infinite-loop): finish_row moves row_end
        finish_row();
      }
    });
#pragma unroll 1
    while (row < tile.end.row) {
      finish_row();
    }
    if (tile.leaves_a_carry()) {
      tile.leave_carry(sums, place_);
    }
    if (takes_carries) {
      write(tile.begin.row, Sums::merge(tile.take_carries(0, 1, place_), of_first_row));
    }
  }

 private:
  using Sums = RowOfSums<T, Runs * Width>;

  // Whether the next entries are on their way beside the rows of X, which takes registers.
  enum class Fetching : bool { in_turn, ahead };

  [[nodiscard]] __device__ Index column(int run) const {
    return ((Index{group_} * Runs + run) * Across + place_) * Width;
  }

  // It takes every `Step`th entry, and calls before(entry) ahead of each term.
  template <int Step, Fetching When, class Stored, class Before>
  __device__ void add_entries(const Csr<Stored>& a, unsigned first, unsigned end, Sums& sums,
                              const Before& before) const {
    if (first >= end) {
      return;
    }
    Entries<How, Depth, Step, T> next(a, first, end);
#pragma unroll 1
    for (; first < end; first += Depth * Step) {
      const auto entries = When == Fetching::ahead ? next : decltype(next)(a, first, end);
      Run<T, Width> runs[Depth][Runs];
#pragma unroll
      for (int k = 0; k < Depth * Runs; ++k) {
        runs[k / Runs][k % Runs] =
            load_run<Width>(x_, min(column(k % Runs), columns_ - Width), entries.cols[k / Runs]);
      }
      if (When == Fetching::ahead && first + Depth * Step < end) {
        next = {a, first + Depth * Step, end};
      }
#pragma unroll
      for (int d = 0; d < Depth; ++d) {
        if (first + d * Step < end) {
          before(first + d * Step);
#pragma unroll
          for (int c = 0; c < Runs * Width; ++c) {
            sums.at[c] =
                multiply_add(entries.values[d], runs[d][c / Width].at[c % Width], sums.at[c]);
          }
        }
      }
    }
  }

  __device__ void write(Index i, const Sums& sums) const {
#pragma unroll
    for (int r = 0; r < Runs; ++r) {
      if (column(r) < columns_) {
        auto run = is_zero(beta_) ? Run<T, Width>{} : load_run<Width>(y_, column(r), i);
#pragma unroll
        for (int w = 0; w < Width; ++w) {
          run.at[w] = multiply_add(beta_, run.at[w], alpha_ * sums.at[r * Width + w]);
        }
        store_run(y_, column(r), i, run);
      }
    }
  }

  Contiguous<T> x_;
  Y y_;
  Index columns_;
  T alpha_;
  T beta_;
  unsigned groups_;
  unsigned group_;
  Index team_;
  int place_;  // in the team
};

}  // namespace lazuli::detail::device
