// The vendor's batched routines. They get copies of what they destroy, and workspaces that already
// exist, and nothing reads their `info`.
#pragma once

#include "gpu_bench.hpp"

#include <cuda_runtime_api.h>
#include <cusolverDn.h>

namespace bench {

using lazuli::Batch, lazuli::Vector;

// The vendor has its own names for complex numbers.
struct Pointer {
  void* address;

  template <class To>
  operator To*() const {  // NOLINT(google-explicit-constructor)
    return static_cast<To*>(address);
  }
};

template <class E>
constexpr std::size_t place_of =
    (sizeof(lazuli::detail::Real<E>) == 8 ? 1 : 0) + (lazuli::detail::is_complex_v<E> ? 2 : 0);

// The routine for float, double and their complex types, in that order.
template <class E>
auto one_of(auto... routines) {
  return std::get<place_of<E>>(std::tuple{routines...});
}

template <class E>
class VendorBatch {
 public:
  VendorBatch(cublasHandle_t blas, const Batch<E>& like)
      : blas_(blas), n_(static_cast<int>(like.rows())), count_(static_cast<int>(like.count())) {
    static const std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> solver{
        [] {
          cusolverDnHandle_t handle = nullptr;
          check(cusolverDnCreate(&handle));
          return handle;
        }(),
        cusolverDnDestroy};
    solver_ = solver.get();
  }

  void lu(const Batch<E>& A) {
    a = A;
    check(one_of<E>(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched,
                    cublasZgetrfBatched)(blas_, n_, list(of_a_), n_, ints(swaps_), ints(infos_),
                                         count_));
  }

  void solve(const Batch<E>& A, const Batch<E>& B) {
    lu(A);
    x = B;
    int info = 0;
    check(one_of<E>(cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched,
                    cublasZgetrsBatched)(blas_, N, n_, 1, list(of_a_), n_, ints(swaps_),
                                         list(of_x_), n_, &info, count_));
  }

  void inv(const Batch<E>& A) {
    if (n_ <= 32) {
      a = A;
      return check(one_of<E>(cublasSmatinvBatched, cublasDmatinvBatched, cublasCmatinvBatched,
                             cublasZmatinvBatched)(blas_, n_, list(of_a_), n_, list(of_u_), n_,
                                                   ints(infos_), count_));
    }
    lu(A);
    check(one_of<E>(cublasSgetriBatched, cublasDgetriBatched, cublasCgetriBatched,
                    cublasZgetriBatched)(blas_, n_, list(of_a_), n_, ints(swaps_), list(of_u_), n_,
                                         ints(infos_), count_));
  }

  void chol(const Batch<E>& A) {
    a = A;
    check(one_of<E>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, cusolverDnCpotrfBatched,
                    cusolverDnZpotrfBatched)(solver_, CUBLAS_FILL_MODE_LOWER, n_, list(of_a_), n_,
                                             ints(infos_), count_));
  }

  // It leaves reflectors, since no batched routine forms Q.
  void qr(const Batch<E>& A) {
    a = A;
    int info = 0;
    check(
        one_of<E>(cublasSgeqrfBatched, cublasDgeqrfBatched, cublasCgeqrfBatched,
                  cublasZgeqrfBatched)(blas_, n_, n_, list(of_a_), n_, list(of_x_), &info, count_));
  }

  void eigh(const Batch<E>& A) {
    a = A;
    const auto type = one_of<E>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);
    const auto call = [&](auto routine, auto... rest) {
      check(routine(solver_, nullptr, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n_, type,
                    a.data(), n_, one_of<E>(CUDA_R_32F, CUDA_R_64F, CUDA_R_32F, CUDA_R_64F),
                    values.data(), type, rest..., count_));
    };
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    call(cusolverDnXsyevBatched_bufferSize, &on_device, &on_host);
    std::vector<std::byte> host_work(on_host);
    call(cusolverDnXsyevBatched, work(static_cast<Index>(on_device / sizeof(E)) + 1), on_device,
         host_work.data(), on_host, ints(infos_));
  }

  // Jacobi's routine ends at 32. The only one beyond that is less accurate.
  void svd(const Batch<E>& A) {
    a = A;
    int size = 0;
    const Pointer from{a.data()};
    const Pointer left{u.data()};
    const Pointer right{v_.data()};
    if (n_ > 32) {
      const auto call = [&](auto routine, auto... rest) {
        check(routine(solver_, CUSOLVER_EIG_MODE_VECTOR, n_, n_, n_, from, n_, n_ * n_,
                      values.data(), n_, left, n_, n_ * n_, right, n_, n_ * n_, rest..., count_));
      };
      call(one_of<E>(cusolverDnSgesvdaStridedBatched_bufferSize,
                     cusolverDnDgesvdaStridedBatched_bufferSize,
                     cusolverDnCgesvdaStridedBatched_bufferSize,
                     cusolverDnZgesvdaStridedBatched_bufferSize),
           &size);
      return call(one_of<E>(cusolverDnSgesvdaStridedBatched, cusolverDnDgesvdaStridedBatched,
                            cusolverDnCgesvdaStridedBatched, cusolverDnZgesvdaStridedBatched),
                  work(size), size, ints(infos_), nullptr);
    }
    gesvdjInfo_t made = nullptr;
    check(cusolverDnCreateGesvdjInfo(&made));
    const std::unique_ptr<gesvdjInfo, decltype(&cusolverDnDestroyGesvdjInfo)> options{
        made, cusolverDnDestroyGesvdjInfo};
    const auto call = [&](auto routine, auto... rest) {
      check(routine(solver_, CUSOLVER_EIG_MODE_VECTOR, n_, n_, from, n_, values.data(), left, n_,
                    right, n_, rest..., made, count_));
    };
    call(one_of<E>(cusolverDnSgesvdjBatched_bufferSize, cusolverDnDgesvdjBatched_bufferSize,
                   cusolverDnCgesvdjBatched_bufferSize, cusolverDnZgesvdjBatched_bufferSize),
         &size);
    call(one_of<E>(cusolverDnSgesvdjBatched, cusolverDnDgesvdjBatched, cusolverDnCgesvdjBatched,
                   cusolverDnZgesvdjBatched),
         work(size), size, ints(infos_));
  }

 private:
  static Vector<Index> addresses_of(const Batch<E>& batch) {
    return reinterpret_cast<Index>(batch.data()) +
           lazuli::arange<Index>(batch.count()) * (batch.rows() * batch.cols() * Index{sizeof(E)});
  }
  static Pointer list(Vector<Index>& addresses) { return {addresses.data()}; }
  static int* ints(Vector<float>& words) { return reinterpret_cast<int*>(words.data()); }

  Pointer work(Index size) {
    if (work_.size() < size) {
      work_ = Vector<E>(size);
    }
    return {work_.data()};
  }

  cublasHandle_t blas_;
  cusolverDnHandle_t solver_ = nullptr;
  int n_;
  int count_;

 public:
  Batch<E> a{count_, n_, n_};
  Batch<E> u{count_, n_, n_};
  Batch<E> x{count_, n_, 1};
  Batch<lazuli::detail::Real<E>> values{count_, n_, 1};

 private:
  Batch<E> v_{count_, n_, n_};
  Vector<Index> of_a_ = addresses_of(a);
  Vector<Index> of_u_ = addresses_of(u);
  Vector<Index> of_x_ = addresses_of(x);
  Vector<float> swaps_ = Vector<float>(Index{count_} * n_);
  Vector<float> infos_ = Vector<float>(count_);
  Vector<E> work_;
};

}  // namespace bench
