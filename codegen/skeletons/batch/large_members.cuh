// The work round the vendor's decompositions of members. A block has one member.
#pragma once
#include <lazuli/codegen/skeletons/batch/stacks.cuh>
#include <lazuli/codegen/skeletons/checks/pivot_teams.cuh>
#include <lazuli/codegen/skeletons/factors/elimination.cuh>
#include <lazuli/codegen/steps/shared/vendor_guards.cuh>

namespace lazuli::detail::device {

enum class Decomposition : unsigned char { lu, eigh, svd };

// What comes before the vendor's routine, and after it. That needs elements which are finite and of
// a middling size. Every array but A is tight.
template <class T, Decomposition Which>
struct LargeMembers {
  using R = RealOf<T>;

  Stack<T*> a;
  int m;
  int n;
  T* work;       // which the vendor's routine overwrites
  R* scales;     // of the rows, and then of the columns; else one for the whole member
  int* infos;    // the vendor's, then whether a member is not finite
  T** pointers;  // these four are LU's
  int* swaps;
  Index* rows;
  T* pivots;
  R* values;
  T* u;  // these two are the SVD's
  T* v;

  __device__ void prepare() const {
    const auto given = a.of(blockIdx.x);
    bool is_spoilt = false;
    for_each(m, n, [&](int i, int j) {
      const T element = Which == Decomposition::eigh && i < j ? T{} : given(i, j);
      is_spoilt = is_spoilt || !is_finite(element);
      at(i, j) = is_finite(element) ? element : T{};
    });
    is_spoilt = BlockTeam::any(is_spoilt);
    Which == Decomposition::lu ? scale_lines() : scale_whole();
    if (thread() == 0) {
      infos[gridDim.x + blockIdx.x] = is_spoilt ? 1 : 0;
    }
  }

  __device__ void finish(Index code, const Failures& failures) const {
    Outcome outcome =
        infos[blockIdx.x] != 0 && Which != Decomposition::lu ? Outcome::unconverged : Outcome::fine;
    if (Which == Decomposition::eigh && !has_unit_vectors()) {
      outcome = Outcome::unconverged;
    }
    outcome = infos[gridDim.x + blockIdx.x] != 0 ? Outcome::not_finite : outcome;
    Which == Decomposition::lu ? finish_lu(outcome == Outcome::fine)
                               : finish_spectrum(outcome == Outcome::fine);
    if (thread() == 0) {
      failures.report(blockIdx.x, code, outcome);
    }
    failures.finish();
  }

 private:
  static constexpr R shift = static_cast<R>(Which != Decomposition::eigh ? 0 : eigh_shift);

  template <class Element>
  __device__ static Element* own(Element* all, int size) {
    return all + Index{blockIdx.x} * size;
  }
  [[nodiscard]] __device__ T& at(int i, int j) const { return own(work, m * n)[i + j * m]; }

  template <class Visit>
  __device__ static void for_each(int height, int breadth, const Visit& visit) {
#pragma unroll 4
    for (int e = thread(); e < height * breadth; e += static_cast<int>(blockDim.x)) {
      visit(e % height, e / height);
    }
    __syncthreads();
  }

  // The scales of the columns change no pivot. cuBLAS squares complex elements, and needs them.
  __device__ void scale_lines() const {
    R* const of_rows = own(scales, 2 * n);
    find_row_scales(n, [&](int i, int j) { return at(i, j); }, of_rows, BlockTeam{});
    const auto scaled = [&](Index i, int j) {
      return at(static_cast<int>(i), j) * scale_for(of_rows[i]);
    };
    for_each(n, 1, [&](int j, int /*unused*/) {
      of_rows[n + j] = binade(size_of_line(n, [&](Index i) { return scaled(i, j); }));
    });
    for_each(n, n, [&](int i, int j) { at(i, j) = scaled(i, j) * scale_for(of_rows[n + j]); });
    if (thread() == 0) {
      pointers[blockIdx.x] = &at(0, 0);
    }
  }

  __device__ void scale_whole() const {
    __shared__ R parts[warp_size];
    R largest = 0;
    for_each(m, n, [&](int i, int j) { largest = fmax(largest, rough_size(at(i, j))); });
    largest = Warp::largest(largest);
    if (lane() == 0) {
      parts[warp()] = largest;
    }
    __syncthreads();
    largest = size_of_line(blockDim.x / warp_size, [&](Index k) { return parts[k]; });
    for_each(m, n, [&](int i, int j) {
      const T scaled = at(i, j) * scale_for(largest);
      // Its square would underflow in the vendor's reflectors.
      const bool is_lost = rough_size(scaled) < squared_size(PivotLimits<R>::roundoff);
      at(i, j) =
          Which == Decomposition::eigh ? (is_lost ? T{} : scaled) + (i == j ? shift : 0) : scaled;
    });
    if (thread() == 0) {
      scales[blockIdx.x] = largest == 0 ? 0 : binade(largest);
    }
  }

  __device__ void finish_lu(bool is_fine) const {
    const R* const of_rows = own(scales, 2 * n);
    const int* const from_one = own(swaps, n);
    Index* const order = own(rows, n);
    // Each position is traced back through the exchanges. Those after its own leave it alone.
    for_each(n, 1, [&](int position, int /*unused*/) {
      int i = position;
      for (int k = position; k >= 0; --k) {
        const int other = from_one[k] - 1;
        // NOLINTNEXTLINE(readability-avoid-nested-conditional-operator): it exchanges the two
        i = i == k ? other : (i == other ? k : i);
      }
      order[position] = i;
    });
    for_each(n, n, [&](int i, int j) {
      const T element = i > j ? at(i, j) : at(i, j) * of_rows[n + j];
      at(i, j) = is_fine ? unscaled_factor(element, i > j, of_rows[order[i]], of_rows[order[j]])
                         : not_a_number<T>();
      if (i == j) {
        own(pivots, n)[i] = from_one[i] == i + 1 ? at(i, i) : -at(i, i);
      }
    });
  }

  [[nodiscard]] __device__ bool has_unit_vectors() const {
    bool is_off = false;
    for (int j = warp(); j < n; j += static_cast<int>(blockDim.x) / warp_size) {
      const R squares = Warp::sum<R>(n, [&](int i) { return squared_size(at(i, j)); });
      is_off |= !(fabs(squares - 1) < static_cast<R>(30 * n) * PivotLimits<R>::roundoff);
    }
    return !BlockTeam::any(is_off);
  }

  __device__ void finish_spectrum(bool is_fine) const {
    for_each(n, 1, [&](int k, int /*unused*/) {
      R& value = own(values, n)[k];
      value = is_fine ? (value - shift) * scales[blockIdx.x] : not_a_number<R>();
    });
    for_each(is_fine ? 0 : m, n, [&](int i, int j) {
      own(Which == Decomposition::svd ? u : work, m * n)[i + j * m] = not_a_number<T>();
      if (Which == Decomposition::svd && i < n) {
        own(v, n * n)[i + j * n] = not_a_number<T>();
      }
    });
  }
};

}  // namespace lazuli::detail::device
