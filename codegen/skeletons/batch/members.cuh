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

  // These two give one member, as a function of a row and a column.
  [[nodiscard]] __device__ auto of(int member) const {
    return [*this, member](int i, int j) -> T& { return (*this)(member, i, j); };
  }
  [[nodiscard]] __device__ auto reader(int member) const {
    return [*this, member](int i, int j) { return read(member, i, j); };
  }
};

struct SmallIdentity {
  [[nodiscard]] __device__ static float read(int /*member*/, int i, int j) {
    return i == j ? 1 : 0;
  }
  [[nodiscard]] __device__ static auto reader(int member) {
    return [member](int i, int j) { return read(member, i, j); };
  }
};

// Whether a batch has no gaps, so that the block's elements are one run of memory.
enum class Contiguity : unsigned char { tight, strided };

// How a block shares out the work of a step. A thread that has a whole member needs no barrier, and
// keeps what it makes in registers, as a matrix with a pitch of 0.
enum class WorkUnit : bool { element, member };

template <int Count, int Threads, WorkUnit Unit>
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
    step<Rows * Cols, To::pitch>([&](int member, int e) {
      to(member, e % Rows, e / Rows) = formula(member, e % Rows, e / Rows);
    });
  }

  // A thread has a row of C. So neighbours read neighbours in A, and the same elements of B.
  template <int Rows, int Cols, int Depth, class C, class A, class B>
  __device__ void multiply(const C& c, const A& a, const B& b) const {
    step<Rows, C::pitch, 1>([&](int member, int i) {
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
  }

  // A thread has a member in its registers.
  template <BatchMethod Method, int N, int Cols, class X, class A, class B>
  __device__ void solve(const X& x, const A& a, const B& b, Index code,
                        const Failures& failures) const {
    using T = typename X::Element;
    constexpr int unrolled = Method == BatchMethod::cholesky || Unit == WorkUnit::member ? Cols : 1;
    step<1, X::pitch, 1>([&](int member, int /*item*/) {
      T factors[N * N];
      int pivots[N];
      T columns[2 * N];
      typename SmallSystem<T>::R scales[N];
      SmallSystem<T> system{Method, N, factors, pivots, columns, scales};
      system.factorise(elements_of<T>(a, member));
      failures.report(index_of(member), code, system.outcome);
      // The usual case has a loop of its own, which needs fewer registers.
      if (const auto right = elements_of<T>(b, member); system.has_scaled_rows) {
        write_columns<Cols, unrolled>(system, system.scaled_like(elements_of<T>(a, member), right),
                                      x, member);
      } else {
        write_columns<Cols, unrolled>(system, right, x, member);
      }
    });
  }

  // The lanes that share the rows of a member: as many as keep the block busy, and as have the
  // registers for so many columns.
  template <class T, int Rows, int Cols>
  __device__ static constexpr int team_width() {
    int width = 1;
    while (width < Rows && width < warp_size &&
           (width * Count < Threads || divide_up(Rows, width) * Cols * sizeof(T) > 320)) {
      width *= 2;
    }
    return width;
  }

  // Teams of neighbouring lanes call work(member, exists). A warp goes on while any of its teams
  // has a member.
  template <int Width, int Pitch, class Work>
  __device__ void by_teams(const Work& work) const {
    constexpr int teams = warp_size / Width;
    const int end = Pitch == 0 ? 1 : live_;
    // The vote shows the compiler that the lanes stay together.
#pragma unroll 1
    for (int first = warp() * teams; __any_sync(~0U, first < end ? 1 : 0) != 0;
         first += Threads / warp_size * teams) {
      const int member = first + lane() / Width;
      const bool exists = member < min(end, first + teams);
      work(exists ? member : first, exists);
    }
    __syncthreads();
  }

 private:
  template <class T, class Matrix>
  __device__ static auto elements_of(const Matrix& matrix, int member) {
    return [=](Index i, Index j) {
      return T{matrix.read(member, static_cast<int>(i), static_cast<int>(j))};
    };
  }

  template <int Cols, int Unrolled, class T, class B, class X>
  __device__ static void write_columns(SmallSystem<T>& system, const B& b, const X& x, int member) {
#pragma unroll Unrolled
    for (int j = 0; j < Cols; ++j) {
      system.write_column(
          j, b, [&](Index i, Index /*col*/) -> T& { return x(member, static_cast<int>(i), j); });
    }
  }

  template <unsigned Items, int Pitch, int Unrolled = 4, class Work>
  __device__ void step(const Work& work) const {
    if constexpr (Unit == WorkUnit::element) {
      spread<Items, Pitch, Unrolled>(work);
      __syncthreads();
    } else if (thread() < live_) {
#pragma unroll
      // NOLINTNEXTLINE(modernize-use-integer-sign-comparison): kernels have no standard library.
      for (int item = 0; item < static_cast<int>(Items); ++item) {
        work(thread(), item);
      }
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
