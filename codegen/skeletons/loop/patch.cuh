// A rectangle of a loop, which one block holds in registers. Every array is read along its own
// grain, and all the loads are in flight before the first is used.
#pragma once
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/skeletons/common/cooperation.cuh>
#include <lazuli/codegen/skeletons/loop/pairs.cuh>
#include <lazuli/codegen/skeletons/loop/stencil.cuh>

namespace lazuli::detail::device {

// Whether a thread's columns lie between those of the others, or next to each other.
enum class Columns : unsigned char { interleaved, adjacent };

// A formula that gathers is computed for all of a thread's elements before any is stored, so that
// its loads are in flight together. Outside the loop its inputs are 0.
enum class Evaluation : unsigned char { run_by_run, all_first };

// The threads stand `Down` by `Across`. Each has `RunsDown` by `RunsAcross` runs, which are `Width`
// neighbours in a column. `Width` divides the number of rows.
template <int Down, int Across, int Width, int RunsDown, int RunsAcross,
          Columns Order = Columns::interleaved, Evaluation When = Evaluation::run_by_run>
class Patch {
 public:
  static constexpr int width = Width;
  static constexpr int threads_down = Down;
  static constexpr int threads = Down * Across;
  static constexpr int rows_per_thread = RunsDown * Width;
  static constexpr int cols_per_thread = RunsAcross;
  static constexpr int height = Down * rows_per_thread;
  static constexpr int breadth = Across * cols_per_thread;

  // A thread's elements. It can stand in for an array.
  template <class T>
  struct Fragment {
    Run<T, Width> runs[RunsAcross][RunsDown];
  };

  // The one that is `down` patches from the top and `across` from the left.
  __device__ Patch(Index rows, Index cols, Index down, Index across)
      : top(down * height),
        left(across * breadth),
        rows_(static_cast<int>(min(rows - top, Index{height}))),
        cols_(static_cast<int>(min(cols - left, Index{breadth}))) {}

  // Where in the patch this thread's row `r` and column `c` are.
  __device__ static int row(int r) {
    return (r / Width * Down + thread() % Down) * Width + r % Width;
  }
  __device__ static int col(int c) {
    return Order == Columns::adjacent ? thread() / Down * RunsAcross + c
                                      : c * Across + thread() / Down;
  }

  // Calls sink(r, c, formula(an element of each array...)) on this thread's elements. The formula
  // writes those of the outputs.
  template <class Formula, class Sink, class... Arrays>
  __device__ void run(const Formula& formula, const Sink& sink, const Arrays&... arrays) const {
    transpose_and_compute(formula, sink, open(arrays)...);
  }

  // The same. But where a thread has many single elements or pairs, testing their bounds would take
  // much of the time. So a patch that is all inside the loop gets code of its own.
  template <class... Arguments>
  __device__ void run_many(const Arguments&... arguments) const {
    if ((Width == 1 || (is_pairs<Arguments> || ...)) && rows_ == height && cols_ == breadth) {
      __builtin_assume(thread() < threads);
      Patch whole = *this;
      whole.rows_ = height;
      whole.cols_ = breadth;
      whole.run(arguments...);
    } else {
      run(arguments...);
    }
  }

  // Asks for the patch's part of an array to be brought into the L2 cache.
  template <class T>
  __device__ void prefetch(const Contiguous<T>& input) const {
    constexpr int in_a_line = 128 / sizeof(T);
    constexpr int lines_down = (height + in_a_line - 1) / in_a_line;
#pragma unroll 1
    for (int line = thread(); line < lines_down * breadth; line += threads) {
      if (const int i = line % lines_down * in_a_line; i < rows_ && line / lines_down < cols_) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(&input(top + i, left + line / lines_down)));
      }
    }
  }

  template <class Input>
  __device__ void prefetch(const Input& /*input*/) const {}

  Index top;
  Index left;

 private:
  static constexpr int share = rows_per_thread * cols_per_thread;

  // As it was read: neighbouring threads hold neighbours in a row.
  template <class T>
  struct LoadedByRows {
    T at[share];
  };

  template <class Accessor>
  struct Unwritten : Fragment<typename Accessor::Element> {
    Accessor accessor;
  };

  template <class Window>
  struct Windows {
    Window of_run[RunsDown];
  };

  // In the loop. Written this way, a run's distance from the first is a constant in its address.
  [[nodiscard]] __device__ Index row_of_run(int d) const {
    return top + row(0) + Index{d} * Down * Width;
  }

  [[nodiscard]] __device__ bool is_inside(int d, int c) const {
    return row(d * Width) < rows_ && col(c) < cols_;
  }

  template <Bounds Which = Bounds::checked, class Visit>
  __device__ void for_each_run(const Visit& visit) const {
#pragma unroll
    for (int c = 0; c < RunsAcross; ++c) {
#pragma unroll
      for (int d = 0; d < RunsDown; ++d) {
        if (Which == Bounds::inside || is_inside(d, c)) {
          visit(d, c);
        }
      }
    }
  }

  template <class Input>
  __device__ auto open(const Input& input) const {
    return load(input);
  }

  template <class T>
  __device__ static auto open(const Fragment<T>& given) {
    return given;
  }

  // Without a branch, the compiler sees that a row's positions are the same in every column.
  __device__ auto open(const Counter& counter) const {
    return load<When == Evaluation::all_first ? Bounds::inside : Bounds::checked>(counter);
  }

  template <class T, class Rows, class Cols, int Aligned>
  __device__ auto open(const Stencil<T, Rows, Cols, Aligned>& stencil) const {
    static_assert(Order == Columns::adjacent);
    Windows<StencilWindow<T, Rows, Cols, Width, RunsAcross>> windows;
#pragma unroll
    for (int d = 0; d < RunsDown; ++d) {
      windows.of_run[d] = stencil.template window<Width, RunsAcross>(
          top + min(row(d * Width), rows_ - Width), left + col(0));
    }
    return windows;
  }

  template <class T, Pairing How, int Chunk>
  __device__ auto open(const Pairs<T, How, Chunk>& pairs) const {
    static_assert(Order == Columns::adjacent);
    return pairs.compute(*this, rows_, cols_);
  }

  template <Bounds Which = Bounds::checked, class Input>
  __device__ auto load(const Input& input) const {
    Fragment<typename Input::Element> fragment;
    if constexpr (When == Evaluation::all_first) {
      fragment = {};
    }
    for_each_run<Which>([&](int d, int c) {
      fragment.runs[c][d] = load_run<Width>(input, row_of_run(d), left + col(c));
    });
    return fragment;
  }

  // One load serves all of a thread's column.
  template <class T>
  __device__ auto open(const Repeated<T>& input) const {
    Fragment<T> fragment;
#pragma unroll
    for (int c = 0; c < RunsAcross; ++c) {
      const T element = input(0, left + min(col(c), cols_ - 1));
#pragma unroll
      for (int r = 0; r < rows_per_thread; ++r) {
        fragment.runs[c][r / Width].at[r % Width] = element;
      }
    }
    return fragment;
  }

  template <class T>
  __device__ auto open(const Transposed<T>& input) const {
    return load_by_rows<T>(input);
  }

  template <class T, class Half>
  __device__ auto open(const Mirrored<T, Half>& input) const {
    if (!meets<Half>(top, left, height, breadth)) {
      return transposed_tile(load_by_rows<T>([&](Index i, Index j) { return input.stored(j, i); }));
    }
    return meets<Half>(left, top, breadth, height) ? load(input) : load(input.stored);
  }

  template <class T, class Input>
  __device__ auto load_by_rows(const Input& input) const {
    LoadedByRows<T> fragment{};
#pragma unroll
    for (int k = 0; k < share; ++k) {
      if (loaded_row(k) < rows_ && loaded_col(k) < cols_) {
        fragment.at[k] = input(top + loaded_row(k), left + loaded_col(k));
      }
    }
    return fragment;
  }

  template <class Accessor>
  __device__ static auto open(const Output<Accessor>& output) {
    Unwritten<Accessor> fragment;
    fragment.accessor = output.accessor;
    return fragment;
  }

  // Sizes are powers of two, so the thread's part and the constant part never carry.
  __device__ static int loaded_row(int k) { return k * threads / breadth + thread() / breadth; }
  __device__ static int loaded_col(int k) { return k * threads % breadth + thread() % breadth; }

  template <class Ready>
  __device__ static Ready transposed_tile(const Ready& fragment) {
    return fragment;
  }

  template <class T>
  __device__ static Fragment<T> transposed_tile(const LoadedByRows<T>& fragment) {
    constexpr int pitch = breadth + 1;  // which spreads a column over the banks
    T* const square = shared_memory<T>();
#pragma unroll
    for (int k = 0; k < share; ++k) {
      square[loaded_row(k) * pitch + loaded_col(k)] = fragment.at[k];
    }
    __syncthreads();
    Fragment<T> transposed;
#pragma unroll
    for (int k = 0; k < share; ++k) {
      const int r = k % rows_per_thread;
      const int c = k / rows_per_thread;
      transposed.runs[c][r / Width].at[r % Width] = square[row(r) * pitch + col(c)];
    }
    __syncthreads();
    return transposed;
  }

  template <class Formula, class Sink, class... Opened>
  __device__ void transpose_and_compute(const Formula& formula, const Sink& sink,
                                        const Opened&... fragments) const {
    compute(formula, sink, transposed_tile(fragments)...);
  }

  template <class Formula, class Sink, class... Fragments>
  __device__ void compute(const Formula& formula, const Sink& sink, Fragments... fragments) const {
    if constexpr (When == Evaluation::run_by_run) {
      for_each_run([&](int d, int c) {
#pragma unroll
        for (int k = 0; k < Width; ++k) {
          sink(d * Width + k, c, formula(element(fragments, d, c, k)...));
        }
        (close(fragments, d, c), ...);
      });
    } else {
      decltype(formula(element(fragments, 0, 0, 0)...)) terms[RunsAcross][rows_per_thread];
      for_each_run<Bounds::inside>([&](int d, int c) {
#pragma unroll
        for (int k = 0; k < Width; ++k) {
          terms[c][d * Width + k] = formula(element(fragments, d, c, k)...);
        }
      });
      for_each_run([&](int d, int c) {
#pragma unroll
        for (int k = 0; k < Width; ++k) {
          sink(d * Width + k, c, terms[c][d * Width + k]);
        }
        (close(fragments, d, c), ...);
      });
    }
  }

  template <class T>
  __device__ static T& element(Fragment<T>& fragment, int d, int c, int k) {
    return fragment.runs[c][d].at[k];
  }

  template <class Window>
  __device__ static auto element(const Windows<Window>& windows, int d, int c, int k) {
    return windows.of_run[d].around(k, c);
  }

  template <class Input>
  __device__ static void close(const Input& /*input*/, int /*d*/, int /*c*/) {}

  template <class Accessor>
  __device__ void close(const Unwritten<Accessor>& output, int d, int c) const {
    store_run(output.accessor, row_of_run(d), left + col(c), output.runs[c][d]);
  }

  // How much of the patch is inside the loop, in 32 bits to save registers.
  int rows_;
  int cols_;
};

}  // namespace lazuli::detail::device
