// Estimates the eigenvectors of a Hermitian member, from which Jacobi's method needs one or two
// sweeps in place of ten. They are always orthonormal, so a poor estimate costs only time.
#pragma once
#include <lazuli/codegen/skeletons/batch/stacks.cuh>
#include <lazuli/codegen/skeletons/factors/jacobi.cuh>
#include <lazuli/codegen/skeletons/spectra/tridiagonal_vectors.cuh>
#include <lazuli/codegen/steps/shared/row_scales.cuh>

namespace lazuli::detail::device {

// A block has a member, which Householder's reflectors make tridiagonal. They are LAPACK's:
// I - tau*v*v.h(), with a complex tau that leaves a real element beside the diagonal.
template <class T, int Order, int Width>
struct RoughVectors {
  using R = RealOf<T>;

  Stack<T*> lower;
  Stack<T*> whole;  // it gets both triangles, unless it is null
  Stack<T*> vectors;
  T* reflectors;  // Order² for each member
  R* room;        // and three times as many
  int n;

  __device__ void estimate() const {
    __shared__ Tridiagonal<R, Order, Width> tridiagonal;
    __shared__ T taus[Order];
    tridiagonal.clear();
    Column column = scaled_column();
    reduce(column, tridiagonal, taus);

    Column vector(tridiagonal.vector(n, room + Index{blockIdx.x} * 3 * Order * Order));
    fetch_reflector(n - 2);
#pragma unroll 1
    for (int k = n - 2; k >= 0; --k) {
      finish_copies();
      fetch_reflector(k - 1);
      vector.subtract(taus[k] * vector.along(near(k), k + 1), near(k), k + 1);
    }
    vector.for_each([&](T element, int i) {
      if (is_inside(i)) {
        vectors(blockIdx.x, i, Column::number()) = element;
      }
    });
  }

 private:
  using Column = TeamColumn<T, Order, Width>;
  static constexpr int warps = Order * Width / warp_size;

  [[nodiscard]] __device__ bool is_inside(int i) const { return i < n && Column::number() < n; }
  [[nodiscard]] __device__ T* reflector(int k) const {
    return reflectors + (Index{blockIdx.x} * Order + k) * Order;
  }

  // Reflectors take turns at two places in shared memory.
  __device__ static T* near(int k) {
    __shared__ T places[2][Order];
    return places[k % 2];
  }
  __device__ void fetch_reflector(int k) const {
    if (k >= 0 && thread() < Order) {
      start_copy(near(k)[thread()], reflector(k) + thread(), true);
    }
  }

  [[nodiscard]] __device__ Column scaled_column() const {
    __shared__ R sizes[warps];
    Column column;
    R largest = 0;
    column.for_each([&](T& element, int i) {
      element =
          is_inside(i) ? hermitian_element<T>(lower.of(blockIdx.x), i, Column::number()) : T{};
      // Any finite matrix gives orthonormal vectors, but one overflow would make them all NaN.
      element = is_finite(element) ? element : T{};
      largest = fmax(largest, rough_size(element));
    });
    sizes[warp()] = Warp::largest(largest);
    __syncthreads();
    const R scale = scale_for(size_of_line(warps, [&](Index k) { return sizes[k]; }));
    column.for_each([&](T& element, int i) {
      if (whole.first != nullptr && is_inside(i)) {
        whole(blockIdx.x, i, Column::number()) = element;
      }
      element = element * scale;
    });
    return column;
  }

  // With q = A*v, a step takes tau*q*v.h() + conj(tau)*v*q.h() - |tau|²*(v.h()*q)*v*v.h() from A.
  __device__ void reduce(Column& column, Tridiagonal<R, Order, Width>& tridiagonal, T* taus) const {
    __shared__ T q[Order];
    const int j = Column::number();
#pragma unroll 1
    for (int k = 0; k < n; ++k) {
      T* const v = near(k);
      if (Column::is_in_warp(k)) {
        make_reflector(k, column, tridiagonal, v, taus[k]);
      }
      __syncthreads();
      const T along = Column::has_warp_past(k) ? column.along(v, k + 1) : T{};
      q[j] = conj(along);
      __syncthreads();
      if (Column::has_warp_past(k)) {
        const R both = Warp::sum<R>(Order, [&](int i) { return real(conj(v[i]) * q[i]); });
        const T of_q = taus[k] * conj(v[j]);
        column.subtract(conj(taus[k]) * (along - of_q * both), v, k + 1);
        column.subtract(of_q, q, k + 1);
      }
    }
  }

  // A column that is lost in rounding counts as zeros, so that no square underflows.
  __device__ void make_reflector(int k, Column& column, Tridiagonal<R, Order, Width>& tridiagonal,
                                 T* v, T& tau) const {
    const R diagonal = real(column.element(k));
    const T head = column.element(k + 1);
    const R squares = column.sum([&](T x, int i) { return i > k ? squared_size(x) : 0; }, k + 1);
    if (Column::number() != k) {
      return;
    }
    const bool is_lost = squares < squared_size(PivotLimits<R>::roundoff);
    const R beta = is_lost ? 0 : -copysign(sqrt(squares), real(head));
    const T gap = head - beta;
    const T rate = is_lost ? T{} : conj(gap) * (1 / squared_size(gap));
    tau = is_lost ? T{} : gap * (-1 / beta);
    tridiagonal.set(k, diagonal, beta);
    column.for_each([&](T element, int i) {
      reflector(k)[i] = v[i] = i > k + 1 ? element * rate : Convert<T>::from(i == k + 1);
    });
  }
};

}  // namespace lazuli::detail::device
