// Beside the user's own CUDA code. These need a GPU.
#include "support/support.hpp"

#include <cuda_runtime_api.h>

#include <memory>

using namespace lazuli;
using namespace support;

TEST_SUITE("cuda") {

using Floats = std::vector<float>;
using CudaMemory = std::unique_ptr<void, cudaError_t (*)(void*)>;

TEST_CASE("only an array or a view crosses devices") {
  const Matrix<float> on_cpu({{1, 2}, {3, 4}}, Device::cpu());
  Matrix<float> on_gpu{{5, 6}, {7, 8}};
  CHECK_ERROR(on_cpu * on_gpu, DeviceError, "matmul", "cpu", "gpu:0");
  CHECK_ERROR(Scalar<float>(2) * on_cpu, DeviceError, "cpu", "gpu:0");
  CHECK_ERROR(on_gpu = on_cpu.t(), DeviceError, "assign", "cpu", "gpu:0");
  CHECK_ERROR(on_gpu += on_cpu, DeviceError, "add");
  CHECK(listed(on_gpu) == Floats{5, 6, 7, 8});

  Floats none;
  on_gpu = matrix_view(none.data(), 2, 0) * Matrix<float>(0, 2, Device::cpu()) + on_gpu;
  CHECK(listed(on_gpu) == Floats{5, 6, 7, 8});
}

TEST_CASE("the pointer tells whose memory it is") {
  void* pointer = nullptr;
  const auto device_of = [&] { return vector_view(static_cast<float*>(pointer), 4).device(); };
  REQUIRE(cudaMallocHost(&pointer, 16) == cudaSuccess);
  const CudaMemory pinned(pointer, cudaFreeHost);
  CHECK(device_of() == Device::cpu());
  REQUIRE(cudaMallocManaged(&pointer, 16) == cudaSuccess);
  const CudaMemory managed(pointer, cudaFree);
  CHECK(device_of() == Device::gpu());

  vector_view(static_cast<float*>(pointer), 4).fill(3);
  synchronize();
  CHECK(static_cast<float*>(pointer)[3] == 3);
}

TEST_CASE("work is in order with cudaMemcpy, and does not make the host wait") {
  Matrix<float> A(4096, 4096);
  Matrix<float> C;
  Scalar<float> s;
  const auto statements = [&] {
    A.fill(1);
    C = A * A;
    s = C.row(0) * A.col(0);
    C = (C * A) / s + 2;
  };
  statements();
  synchronize();
  statements();
  CHECK(cudaStreamQuery(nullptr) == cudaErrorNotReady);
  float first = 0;
  REQUIRE(cudaMemcpy(&first, C.data(), sizeof first, cudaMemcpyDeviceToHost) == cudaSuccess);
  CHECK(first == 3);
}

TEST_CASE("a complex pointer that a GPU would fault on is refused") {
  Vector<float> parts(5);
  CHECK_ERROR(vector_view(reinterpret_cast<cfloat*>(parts.data() + 1), 2), DeviceError,
              "multiple of 8");
}

TEST_CASE("an error of ours is not left for the user's next check") {
  CHECK_ERROR(Vector<float>(Index{1} << 44), OutOfMemory, "gpu:0");
  CHECK(cudaGetLastError() == cudaSuccess);
}

}  // TEST_SUITE("cuda")
