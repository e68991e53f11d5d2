// A statement on small matrices. A block brings some members of each batch to shared memory, takes
// them through every step there, and writes the results. Every size and stride there is a constant.
#pragma once
#include <lazuli/codegen/skeletons/batch/stacks.cuh>
#include <lazuli/codegen/steps/shared/mapped.cuh>

namespace lazuli::detail::device {

// The block's members in shared memory. A pitch of 0 is one matrix that all of them share.
template <class T, int Pitch, int RowStride, int ColStride, Use How = Use::plain>
struct Small {
  using Element = T;
  static constexpr int pitch = Pitch;
  T* first;

  __device__ T& operator()(int member, int i, int j) const {
    return first[member * Pitch + i * RowStride + j * ColStride];
  }
  [[nodiscard]] __device__ T read(int member, int i, int j) const {
    return used(How, (*this)(member, i, j));
  }
};

struct SmallIdentity {
  [[nodiscard]] __device__ static float read(int /*member*/, int i, int j) {
    return i == j ? 1 : 0;
  }
};

// Whether a batch has no gaps, so that the block's elements are one run of memory.
enum class Contiguity : unsigned char { tight, strided };

template <int Count, int Threads>
class Members {
 public:
  __device__ explicit Members(Index count)
      : first_(Index{blockIdx.x} * Count),
        live_(static_cast<int>(min(count - first_, Index{Count}))) {}

  [[nodiscard]] __device__ Index index_of(int member) const { return first_ + member; }

  // Nothing waits for it before finish_copies().
  template <int Rows, int Cols, int Pitch, Contiguity How, class T>
  __device__ void load(const Stack<T*>& from, T* buffer) const {
    pair_up<Rows, Cols, Pitch, How>(from, buffer,
                                    [](T& far, T& near) { start_copy(near, &far, true); });
  }

  template <int Rows, int Cols, int Pitch, Contiguity How, class T>
  __device__ void store(const Stack<T*>& to, T* buffer) const {
    pair_up<Rows, Cols, Pitch, How>(to, buffer, [](T& far, T& near) { far = near; });
  }

  // to(member, i, j) = formula(member, i, j)
  template <int Rows, int Cols, class To, class Formula>
  __device__ void map(const To& to, const Formula& formula) const {
    spread<Rows * Cols, To::pitch>([&](int member, int e) {
      to(member, e % Rows, e / Rows) = formula(member, e % Rows, e / Rows);
    });
    __syncthreads();
  }

  // A thread has a row of C. So neighbours read neighbours in A, and the same elements of B.
  template <int Rows, int Cols, int Depth, class C, class A, class B>
  __device__ void multiply(const C& c, const A& a, const B& b) const {
    spread<Rows, C::pitch, 1>([&](int member, int i) {
      typename C::Element sums[Cols] = {};
#pragma unroll
      for (int k = 0; k < Depth; ++k) {
#pragma unroll
        for (int j = 0; j < Cols; ++j) {
          sums[j] = multiply_add(a.read(member, i, k), b.read(member, k, j), sums[j]);
        }
      }
#pragma unroll
      for (int j = 0; j < Cols; ++j) {
        c(member, i, j) = sums[j];
      }
    });
    __syncthreads();
  }

  // A thread has a member. Threads that would be idle factorise it again, and take some columns.
  template <BatchMethod Method, int N, int Cols, class X, class A, class B>
  __device__ void solve(const X& x, const A& a, const B& b, Index code,
                        const Failures& failures) const {
    using T = typename X::Element;
    constexpr bool fits_registers = sizeof(T) * N * N <= 320;
    constexpr int spare = Method == BatchMethod::cholesky || Threads < Count ? 1 : Threads / Count;
    constexpr int most_parts = fits_registers ? 1 : Cols;
    constexpr int parts = spare < most_parts ? spare : most_parts;
    constexpr int unrolled = fits_registers && Method == BatchMethod::cholesky ? N : 1;
    spread<parts, X::pitch, 1>([&](int member, int part) {
      T factors[N * N];
      int pivots[N];
      T columns[2 * N];
      typename SmallSystem<T>::R scales[N];
      const int n = fits_registers ? N : hidden(N);
      SmallSystem<T> system{Method, n, factors, pivots, columns, scales};
      system.factorise(elements_of<T>(a, member));
      failures.report(index_of(member), code, system.outcome);
      // The usual case has a loop of its own, which needs fewer registers.
      if (const auto right = elements_of<T>(b, member); system.has_scaled_rows) {
        write_columns<Cols, parts, unrolled>(
            system, system.scaled_like(elements_of<T>(a, member), right), x, member, part);
      } else {
        write_columns<Cols, parts, unrolled>(system, right, x, member, part);
      }
    });
    __syncthreads();
  }

 private:
  // From the compiler, which then keeps its loops.
  __device__ static int hidden(int size) {
    asm volatile("" : "+r"(size));
    return size;
  }

  template <class T, class Matrix>
  __device__ static auto elements_of(const Matrix& matrix, int member) {
    return [=](Index i, Index j) {
      return T{matrix.read(member, static_cast<int>(i), static_cast<int>(j))};
    };
  }

  template <int Cols, int Parts, int Unrolled, class T, class B, class X>
  __device__ static void write_columns(SmallSystem<T>& system, const B& b, const X& x, int member,
                                       int part) {
#pragma unroll Unrolled
    for (int j = part; j < Cols; j += Parts) {
      system.write_column(
          j, b, [&](Index i, Index /*col*/) -> T& { return x(member, static_cast<int>(i), j); });
    }
  }

  // Calls work(member, item) on each of the members' items.
  template <unsigned Items, int Pitch, int Unrolled = 4, class Work>
  __device__ void spread(const Work& work) const {
    const unsigned end = (Pitch == 0 ? 1 : live_) * Items;
#pragma unroll Unrolled
    for (unsigned e = threadIdx.x; e < end; e += Threads) {
      work(static_cast<int>(e / Items), static_cast<int>(e % Items));
    }
  }

  template <int Rows, int Cols, int Pitch, Contiguity How, class T, class Move>
  __device__ void pair_up(const Stack<T*>& stack, T* buffer, const Move& move) const {
    T* const run = &stack(first_, 0, 0);
    spread<Rows * Cols, Pitch>([&](int member, int e) {
      move(How == Contiguity::tight ? run[member * Rows * Cols + e]
                                    : stack(index_of(member), e % Rows, e / Rows),
           buffer[member * Pitch + e]);
    });
  }

  Index first_;
  int live_;
};

}  // namespace lazuli::detail::device
