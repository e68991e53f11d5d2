// A signal that stays on chip through its transforms and the elementwise work around them. Of the
// T threads that share it, thread t holds elements t, t + T, t + 2T and so on, before and after
// each transform. In between they trade elements through shared memory, in Stockham's order.
#pragma once
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/skeletons/common/cooperation.cuh>
#include <lazuli/codegen/skeletons/signal/butterflies.cuh>
#include <lazuli/codegen/steps/shared/valid_range.cuh>

namespace lazuli::detail::device {

// What neighbouring threads hold, which is whatever is adjacent in memory.
enum class Beside : unsigned char { elements, signals };

// A block has `Signals` signals of N elements, and a thread `Points` elements. They go through
// shared memory in `Pieces`: whole, or real and imaginary parts in turn.
template <class R, int N, int Points, int Signals, Beside Next, int Pieces>
class Signal {
 public:
  using Element = Complex<R>;

  __device__ explicit Signal(Index count)
      : is_spare_(Index{blockIdx.x} * Signals + slot() >= count),
        j_(is_spare_ ? count - 1 : Index{blockIdx.x} * Signals + slot()) {}

  // Calls work(k, i, j, exists, element) on this thread's elements. None exists from `Most` on.
  template <int Most, Bounds Checks, class Work>
  __device__ void visit(const ValidRange& reach, const Work& work) {
    const Index start = reach.start + j_ * reach.hop;
    const auto first = static_cast<int>(max(reach.first, -start)) - own();
    const auto end = static_cast<int>(min(reach.end, reach.length - start)) - own();
#pragma unroll
    for (int k = 0; k < Points; ++k) {
      const bool exists = Checks == Bounds::inside || (first <= k * threads && k * threads < end);
      if (k * threads < Most) {
        work(k, Index{own()} + Index{k} * threads, j_, exists, held_[k]);
      }
      if (k * threads >= Most || !exists) {
        held_[k] = {};
      }
    }
  }

  // Stores come after all of a thread's loads, which they would otherwise hold up.
  template <int Most, Bounds Checks, class Accessor, class T>
  __device__ void store(const ValidRange& reach, const Accessor& to, const T (&results)[Points]) {
    if (!is_spare_) {
      visit<Most, Checks>(reach, [&](int k, Index i, Index j, bool exists, Element& /*element*/) {
        if (exists) {
          to(i, j) = results[k];
        }
      });
    }
  }

  __device__ void forward() {
    passes<1>();
    thread_ += blockIdx.y;
  }

  // Unscaled. Exchanging real and imaginary parts costs nothing, and reverses the direction.
  __device__ void inverse() {
    swap_parts();
    forward();
    swap_parts();
  }

  // Makes it the spectrum of a real signal, from its elements up to N/2.
  __device__ void mirror() {
    const auto image = [&](int k) { return min(own() + k * threads, N - own() - k * threads); };
    trade([&](int k) { return padded(own()) + padded(k * threads); },
          [&](int k) { return padded(image(k)); });
#pragma unroll
    for (int k = 0; k < Points; ++k) {
      const R im = k < Points / 2 ? held_[k].im : -held_[k].im;
      held_[k].im = k % (Points / 2) == 0 && own() == 0 ? 0 : im;
    }
  }

 private:
  static constexpr int threads = N / Points;

  [[nodiscard]] __device__ int own() const {
    return static_cast<int>(Next == Beside::elements ? thread_ % threads : thread_ / Signals);
  }
  __device__ static int slot() {
    return Next == Beside::elements ? thread() / threads : thread() % Signals;
  }

  // Keeps a thread's run of elements off its neighbours' banks. It distributes over the sums below,
  // so that most offsets are constants.
  __device__ static constexpr int padded(int i) {
    return Next == Beside::elements ? i + i / Points : i;
  }

  // Transforms of `Done` points are finished.
  template <int Done>
  __device__ void passes() {
    constexpr int radix = N / Done < Points ? N / Done : Points;
#pragma unroll
    for (int first = 0; first < Points / radix; ++first) {
      const int phase = (own() + first * threads) % Done;
      transform_in_registers<radix, Done == 1 ? Twist::none : Twist::given>(
          held_, first, static_cast<R>(phase) * (R{1} / Done));
    }
    if constexpr (Done * radix < N) {
      const int corner = own() / Done * Done * Points + own() % Done;
      trade([&](int k) { return padded(corner) + padded(k * Done); },
            [&](int k) { return padded(own()) + padded(k * threads); });
      passes<Done * radix>();
    }
  }

  // Element k goes to position to(k), and is replaced by that at from(k).
  template <class To, class From>
  __device__ void trade(const To& to, const From& from) {
    if constexpr (Pieces == 1) {
      trade(to, from, [&](int k) -> Element& { return held_[k]; });
    } else {
      trade(to, from, [&](int k) -> R& { return held_[k].re; });
      trade(to, from, [&](int k) -> R& { return held_[k].im; });
    }
  }

  template <class To, class From, class Piece>
  __device__ void trade(const To& to, const From& from, const Piece& piece) {
    constexpr int step = Next == Beside::elements ? 1 : Signals;
    auto* room = shared_memory<decltype(conj(piece(0)))>() +
                 slot() * (Next == Beside::elements ? padded(N) : 1);
#pragma unroll
    for (int k = 0; k < Points; ++k) {
      room[to(k) * step] = piece(k);
    }
    wait();
#pragma unroll
    for (int k = 0; k < Points; ++k) {
      piece(k) = room[from(k) * step];
    }
    wait();
  }

  __device__ static void wait() {
    Next == Beside::elements&& threads <= warp_size ? __syncwarp() : __syncthreads();
  }

  __device__ void swap_parts() {
#pragma unroll
    for (Element& element : held_) {
      element = {element.im, element.re};
    }
  }

  bool is_spare_;  // past the last signal, which it computes again to keep its barriers
  Index j_;
  // Each transform adds a zero that the compiler cannot see. Otherwise it would keep the roots and
  // the addresses for the next one, and run out of registers.
  unsigned thread_ = threadIdx.x;
  Element held_[Points];
};

}  // namespace lazuli::detail::device
