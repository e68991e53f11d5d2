// nvcc and the host's compiler instantiate the same templates, and pass arrays between them.
#include "beside_thrust.hpp"

#include <lazuli/mdspan.hpp>
#include <lazuli/thrust.hpp>

#include <thrust/complex.h>
#include <cuda/std/mdspan>

using namespace lazuli;

namespace {

template <class Vector>
using ViewOf = decltype(view(std::declval<Vector&>()));

static_assert(std::same_as<ViewOf<thrust::device_vector<__half>>, VectorView<float16>>);
static_assert(std::same_as<ViewOf<const thrust::device_vector<thrust::complex<float>>>,
                           VectorView<const std::complex<float>>>);

template <class Elements>
float doubled_sum(const Matrix<float>& A) {
  Elements elements(A.size());
  view(cuda::std::mdspan(thrust::raw_pointer_cast(elements.data()), A.rows(), A.cols())) = 2 * A;
  return sum(view(elements)).value();
}

}  // namespace

float sum_beside_thrust(const Matrix<float>& A) {
  return A.device().is_gpu() ? doubled_sum<thrust::device_vector<float>>(A)
                             : doubled_sum<thrust::host_vector<float>>(A);
}
