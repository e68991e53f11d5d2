// The elementwise skeleton for mixed layouts: every array is read along its own grain, and the
// transposed ones are turned in shared memory.
#pragma once
#include "access.cuh"

namespace lazuli::detail::device {

// One block's square of the result, and this thread's place in it.
template <int Threads, int Side>
class Tile {
 public:
  static constexpr int lines_at_once = Threads / Side;
  static constexpr int share = Side / lines_at_once;

  __device__ Tile(Index rows, Index cols) : rows_(rows), cols_(cols) {
    const auto tiles_down = static_cast<unsigned>(divide_up(rows, Side));
    top_ = Index{blockIdx.x % tiles_down} * Side;
    left_ = Index{blockIdx.x / tiles_down} * Side;
  }

  template <class T>
  struct Unturned {
    T at[share];
  };

  template <class Input>
  __device__ auto load(const Input& input) const {
    Fragment<typename Input::Element, share> fragment{};
    down_columns([&](int k, Index i, Index j) { fragment.at[k] = input(i, j); });
    return fragment;
  }

  template <class T>
  __device__ auto load(const Transposed<T>& input) const {
    Unturned<T> fragment{};
    const auto read = [&](int k, Index i, Index j) { fragment.at[k] = input(i, j); };
#pragma unroll
    for (int k = 0; k < share; ++k) {
      visit_inside(read, k, top_ + line(k), left_ + along());
    }
    return fragment;
  }

  // A stage of its own, so that every load is in flight before the first barrier.
  template <class Output, class Formula, class... Loaded>
  __device__ void turn_and_store(const Output& output, Formula formula,
                                 const Loaded&... inputs) const {
    store(output, formula, turn(inputs)...);
  }

 private:
  template <class Output, class Formula, class... Fragments>
  __device__ void store(const Output& output, Formula formula, const Fragments&... inputs) const {
    down_columns([&](int k, Index i, Index j) {
      if (Output::holds(i, j)) {
        output(i, j) = formula(inputs.at[k]...);
      }
    });
  }

  template <class T>
  __device__ static Fragment<T, share> turn(const Fragment<T, share>& fragment) {
    return fragment;
  }

  template <class T>
  __device__ static Fragment<T, share> turn(const Unturned<T>& fragment) {
    __shared__ T square[Side][Side + 1];  // the extra column spreads a column over the banks
#pragma unroll
    for (int k = 0; k < share; ++k) {
      square[line(k)][along()] = fragment.at[k];
    }
    __syncthreads();
    Fragment<T, share> turned;
#pragma unroll
    for (int k = 0; k < share; ++k) {
      turned.at[k] = square[along()][line(k)];
    }
    __syncthreads();
    return turned;
  }

  // Calls visit(k, i, j) on this thread's elements, with neighbouring threads down a column.
  template <class Visit>
  __device__ void down_columns(Visit visit) const {
#pragma unroll
    for (int k = 0; k < share; ++k) {
      visit_inside(visit, k, top_ + along(), left_ + line(k));
    }
  }

  __device__ static int along() { return static_cast<int>(threadIdx.x % Side); }
  __device__ static int line(int k) {
    return static_cast<int>(threadIdx.x / Side) + k * lines_at_once;
  }

  template <class Visit>
  __device__ void visit_inside(Visit visit, int k, Index i, Index j) const {
    if (i < rows_ && j < cols_) {
      visit(k, i, j);
    }
  }

  Index rows_;
  Index cols_;
  Index top_;
  Index left_;
};

template <int Threads, int Side, class Formula, class Output, class... Inputs>
__device__ void tile(Index rows, Index cols, Formula formula, Output output, Inputs... inputs) {
  const Tile<Threads, Side> square(rows, cols);
  square.turn_and_store(output, formula, square.load(inputs)...);
}

}  // namespace lazuli::detail::device
