// Tensors that come from another library, and go to one.
#include "support/support.hpp"

#include <lazuli/dlpack.hpp>

using namespace lazuli;
using namespace support;

TEST_SUITE("dlpack") {

namespace {

using Floats = std::vector<float>;

// A 2×3 tensor of 1 to 6, in C's order.
struct Lender {
  Lender() {
    const DLDeviceType kind = memory.device().is_gpu() ? kDLCUDA : kDLCPU;
    tensor = {
        {memory.data(), {kind, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, sizeof(float)},
        this,
        [](DLManagedTensor* done) { ++static_cast<Lender*>(done->manager_ctx)->returns; }};
  }

  Vector<float> memory = linspace<float>(0, 6, 7);
  std::array<Index, 2> shape{2, 3};
  DLManagedTensor tensor;
  int returns = 0;
};

}  // namespace

TEST_CASE("a tensor is given back once, after the last formula that uses it") {
  Lender lender;
  {
    const auto doubled = 2 * view<const float>(&lender.tensor).row(1);
    CHECK(listed(doubled) == Floats{8, 10, 12});
    CHECK(lender.returns == 0);
  }
  CHECK(lender.returns == 1);
  view<float>(lender.tensor.dl_tensor).col(0).fill(9);
  CHECK(listed(lender.memory) == Floats{0, 9, 2, 3, 9, 5, 6});
  CHECK(lender.returns == 1);
}

TEST_CASE("a tensor that is refused stays the caller's") {
  Lender lender;
  CHECK_ERROR(view<double>(&lender.tensor), Error, "float32", "float64");
  CHECK_ERROR((view<float, Rank::column>(&lender.tensor)), ShapeError, "2 axes");
  std::array<Index, 2> repeating{0, 1};
  lender.tensor.dl_tensor.strides = repeating.data();
  CHECK_ERROR(view<float>(&lender.tensor), ShapeError, "overlap");
  CHECK(listed(view<const float>(lender.tensor.dl_tensor)) == Floats{1, 2, 3, 1, 2, 3});
  lender.tensor.dl_tensor.device.device_type = kDLOpenCL;
  CHECK_ERROR(view<const float>(&lender.tensor), DeviceError, "neither the CPU nor");
  CHECK(lender.returns == 0);
}

TEST_CASE("an array outlives its name while a tensor has it") {
  DLManagedTensor* tensor = to_dlpack(Matrix<float>{{1, 2, 3}, {4, 5, 6}}.block(0, 1, 2, 2));
  const DLTensor& lent = tensor->dl_tensor;
  CHECK(lent.device.device_type == (default_device().is_gpu() ? kDLCUDA : kDLCPU));
  CHECK(std::vector(lent.shape, lent.shape + lent.ndim) == std::vector<Index>{2, 2});
  CHECK(std::vector(lent.strides, lent.strides + lent.ndim) == std::vector<Index>{1, 2});
  const Matrix<float> other = zeros<float>(2, 3);
  CHECK(listed(view<float>(tensor)) == Floats{2, 3, 5, 6});
}

TEST_CASE("every rank goes there and back") {
  Vector<Index> x{1, 2, 3};
  CHECK(listed(view<Index, Rank::column>(to_dlpack(x.reversed()))) == std::vector<Index>{3, 2, 1});
  CHECK(view<bool, Rank::scalar>(to_dlpack(eval(any_of(x > 2)))).value());
  Batch<cfloat> Q = randn<cfloat>(4, 2, 3);
  CHECK(view<cfloat, Rank::batch>(to_dlpack(Q)).to_host() == Q.to_host());
  CHECK(view<cfloat, Rank::row>(to_dlpack(Q[1].row(1))).to_host() == Q[1].row(1).to_host());
}

#ifdef DLPACK_MAJOR_VERSION
TEST_CASE("a versioned tensor keeps constness") {
  const Matrix<float> A = ones<float>(2, 2);
  DLManagedTensorVersioned* tensor = to_dlpack_versioned(A);
  CHECK_ERROR(view<float>(tensor), Error, "read-only");
  CHECK(view<const float>(tensor).data() == A.data());
}
#endif

}  // TEST_SUITE("dlpack")
