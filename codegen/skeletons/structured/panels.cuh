// A triangle times many columns, which arithmetic bounds and not memory. A block computes a
// rectangle of Y. It stages thin panels of A and X in shared memory, and fetches the next two while
// it multiplies. Only there does the other triangle take shape, as zeros or as a mirror image.
#pragma once
#include <lazuli/codegen/skeletons/common/product.cuh>

namespace lazuli::detail::device {

// Which way a panel's elements are adjacent in memory.
enum class Along : unsigned char { width, depth };

// A thread's share of a panel, on its way to shared memory.
template <class T, int Width, int Depth, int Threads>
class Panel {
 public:
  // The padding keeps writes along the depth off each other's banks.
  static constexpr int run = 16 / sizeof(T);
  using Staged = Run<T, run>[Depth][Width / run + 1];

  template <Along Way, class Element>
  __device__ void fetch(const Element& element) {
    for_each<Way>([&](T& held, int w, int d) { held = element(w, d); });
  }

  template <Along Way>
  __device__ void stage(Staged& staged) {
    for_each<Way>([&](T& held, int w, int d) { reinterpret_cast<T*>(staged[d])[w] = held; });
  }

 private:
  static constexpr int count = Width * Depth / Threads;

  template <Along Way, class Visit>
  __device__ void for_each(const Visit& visit) {
    constexpr int sector = 8;
    constexpr int rounds = Width / (Threads / sector);
#pragma unroll
    for (int e = 0; e < count; ++e) {
      if constexpr (Way == Along::width) {
        visit(held_[e], thread() % Width, thread() / Width + e * (Threads / Width));
      } else {
        visit(held_[e], thread() / sector + e % rounds * (Threads / sector),
              thread() % sector + e / rounds * sector);
      }
    }
  }

  T held_[count];
};

// The block's rectangle is Height × Breadth, and a thread's is Rows × Cols. `Parts` groups of
// threads split the depth of each panel, so that a small rectangle still has enough warps. A is
// `Stored` as T, or as its real type.
template <class T, Reading Read, class Stored, class X, class Half, Along XWay, int Height,
          int Breadth, int Depth, int Rows, int Cols, int Parts>
class Panels {
 public:
  __device__ Panels(const Mapped<Stored>& a, const ProductArgs<T, X>& with) : a_(a), with_(with) {
    const auto across = static_cast<unsigned>(divide_up(with.columns, Breadth));
    const unsigned slab = blockIdx.x / across;
    // The longest rows start first.
    top_ = Index{has_right ? slab : gridDim.x / across - 1 - slab} * Height;
    left_ = Index{blockIdx.x % across} * Breadth;
  }

  [[nodiscard]] __device__ Index top() const { return top_; }
  [[nodiscard]] __device__ Index left() const { return left_; }
  [[nodiscard]] __device__ Index rows() const { return reads_direct ? a_.band.rows : a_.band.cols; }

  __device__ void run() {
    __shared__ Shared shared;
    const Index end = has_right ? depth() : min(depth(), top_ + Height);
    Index k = has_left ? 0 : top_;
    fetch(k);
#pragma unroll 1
    for (int turn = 0; k < end; turn ^= 1) {
      auto& [a, x] = shared.panels[turn];
      reads_transposed_at(k) ? next_a_.template stage<Along::depth>(a)
                             : next_a_.template stage<Along::width>(a);
      next_x_.template stage<XWay>(x);
      __syncthreads();
      k += Depth;
      if (k < end) {
        fetch(k);
      }
      multiply(a, x);
    }
    add_parts(shared);
    write();
  }

 private:
  static constexpr int down = Height / Rows;
  static constexpr int group = down * (Breadth / Cols);
  using PanelOfA = Panel<T, Height, Depth, group * Parts>;
  using PanelOfX = Panel<T, Breadth, Depth, group * Parts>;
  static constexpr int run_length = PanelOfA::run;

  // Whether the matrix has elements on each side of the diagonal.
  static constexpr bool stores_left = Half::holds(1, 0);
  static constexpr bool stores_right = Half::holds(0, 1);
  static constexpr bool reads_direct = Read.direct != Use::none;
  static constexpr bool reads_transposed = Read.transposed != Use::none;
  static constexpr bool has_left =
      (reads_direct && stores_left) || (reads_transposed && stores_right);
  static constexpr bool has_right =
      (reads_direct && stores_right) || (reads_transposed && stores_left);

  union Shared {
    struct {
      typename PanelOfA::Staged a;
      typename PanelOfX::Staged x;
    } panels[2];
    T sums[Parts == 1 ? 1 : Rows * Cols][group];
  };

  [[nodiscard]] __device__ Index depth() const {
    return reads_direct ? a_.band.cols : a_.band.rows;
  }

  [[nodiscard]] __device__ bool reads_transposed_at(Index k) const {
    return !reads_direct || (reads_transposed && (stores_left ? k >= top_ + Height : k < top_));
  }

  __device__ void fetch(Index k) {
    const auto height = static_cast<int>(min(rows() - top_, Index{Height}));
    const auto breadth = static_cast<int>(min(with_.columns - left_, Index{Breadth}));
    const auto deep = static_cast<int>(min(max(depth() - k, Index{0}), Index{Depth}));
    // Rows past the last repeat it, and are not written.
    const auto row = [&](int w) { return top_ + min(w, height - 1); };
    if ((top_ < k + Depth && k < top_ + Height) || deep < Depth) {
      const auto stored = [&](Index i, Index j) { return Half::holds(i, j) ? T{a_(i, j)} : T{}; };
      const auto checked = [&](int w, int d) {
        return w < height && d < deep ? element_of(Read, stored, top_ + w, k + d) : T{};
      };
      reads_transposed_at(k) ? next_a_.template fetch<Along::depth>(checked)
                             : next_a_.template fetch<Along::width>(checked);
    } else if (reads_transposed_at(k)) {
      next_a_.template fetch<Along::depth>(
          [&](int w, int d) { return used(Read.transposed, a_(k + d, row(w))); });
    } else {
      next_a_.template fetch<Along::width>(
          [&](int w, int d) { return used(Read.direct, a_(row(w), k + d)); });
    }
    next_x_.template fetch<XWay>(
        [&](int w, int d) { return w < breadth && d < deep ? with_.x(k + d, left_ + w) : T{}; });
  }

  // A warp covers 8 × 4 threads' rectangles, which are spread out in runs.
  __device__ static int part() { return Parts == 1 ? 0 : thread() / group; }
  __device__ static int first_row_run() { return thread() % 8 + thread() / 32 % (down / 8) * 8; }
  __device__ static int first_col_run() { return lane() / 8 + thread() % group / (down * 4) * 4; }

  __device__ void multiply(const typename PanelOfA::Staged& a, const typename PanelOfX::Staged& x) {
#pragma unroll
    for (int step = 0; step < Depth / Parts; ++step) {
      const int d = step + part() * (Depth / Parts);
      Run<T, run_length> column[Rows / run_length];
      Run<T, run_length> row[Cols / run_length];
#pragma unroll
      for (int r = 0; r < Rows / run_length; ++r) {
        column[r] = a[d][first_row_run() + r * down];
      }
#pragma unroll
      for (int c = 0; c < Cols / run_length; ++c) {
        row[c] = x[d][first_col_run() + c * (group / down)];
      }
#pragma unroll
      for (int e = 0; e < Rows * Cols; ++e) {
        const int r = e % Rows;
        const int c = e / Rows;
        sums_[e] = multiply_add(column[r / run_length].at[r % run_length],
                                row[c / run_length].at[c % run_length], sums_[e]);
      }
    }
  }

  // Into the first part, in a fixed order.
  __device__ void add_parts(Shared& shared) {
#pragma unroll 1
    for (int giver = 1; giver < Parts; ++giver) {
      __syncthreads();
#pragma unroll
      for (int e = 0; e < Rows * Cols && part() == giver; ++e) {
        shared.sums[e][thread() % group] = sums_[e];
      }
      __syncthreads();
#pragma unroll
      for (int e = 0; e < Rows * Cols && part() == 0; ++e) {
        sums_[e] = sums_[e] + shared.sums[e][thread()];
      }
    }
  }

  __device__ void write() const {
    const auto spread = [](int first_run, int runs_apart, int e) {
      return (first_run + e / run_length * runs_apart) * run_length + e % run_length;
    };
#pragma unroll
    for (int e = 0; e < Rows * Cols; ++e) {
      const Index i = top_ + spread(first_row_run(), down, e % Rows);
      const Index j = left_ + spread(first_col_run(), group / down, e / Rows);
      if (part() == 0 && i < rows() && j < with_.columns) {
        with_.write(i, j, sums_[e], with_.old(i, j));
      }
    }
  }

  Mapped<Stored> a_;
  ProductArgs<T, X> with_;
  Index top_;
  Index left_;
  PanelOfA next_a_;
  PanelOfX next_x_;
  T sums_[Rows * Cols] = {};
};

}  // namespace lazuli::detail::device
