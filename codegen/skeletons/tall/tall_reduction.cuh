// The way to R, as tsqr.cuh describes it.
#pragma once
#include <lazuli/codegen/skeletons/tall/tsqr.cuh>

namespace lazuli::detail::device::tall {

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

}  // namespace lazuli::detail::device::tall
