#include <lazuli/codegen/cuda/handles.hpp>
#include <lazuli/core/buffer.hpp>

#include <cstdlib>
#include <string>
#include <vector>

namespace lazuli::detail::cuda_backend {
namespace {

class [[nodiscard]] HiddenVariables {
 public:
  HiddenVariables() {
    for (const char* name : {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
                             "CUBLAS_EMULATE_DOUBLE_PRECISION"}) {
      if (const char* value = std::getenv(name); value != nullptr && value != std::string("0")) {
        hidden_.emplace_back(name, value);
        unsetenv(name);
      }
    }
  }
  HiddenVariables(const HiddenVariables&) = delete;
  HiddenVariables& operator=(const HiddenVariables&) = delete;
  ~HiddenVariables() {
    for (const auto& [name, value] : hidden_) {
      setenv(name, value.c_str(), 1);
    }
  }

  [[nodiscard]] bool empty() const { return hidden_.empty(); }

 private:
  std::vector<std::pair<const char*, std::string>> hidden_;
};

// It squares a matrix whose elements TF32 would round to 1.
bool sgemm_uses_tf32(Device device) {
  constexpr int n = 256;
  constexpr Index bytes = Index{n} * n * sizeof(float);
  const std::vector<float> elements(std::size_t{n} * n, 1 + 0x1p-13F);
  const Buffer factor(device, bytes);
  const Buffer square(device, bytes);
  const gpu::Lane lane = Queue::current(device).lane();
  const OwnedBlas handle = make_blas_handle();
  const auto* a = reinterpret_cast<const float*>(factor.data());
  const float one = 1;
  const float zero = 0;
  float first = 0;
  gpu::copy(lane, factor.data(), elements.data(), bytes);
  check(cublasSetStream(handle.get(), lane.stream), "cublasSetStream");
  check(cublasSgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, a, n, &zero,
                    reinterpret_cast<float*>(square.data()), n),
        "gemm");
  gpu::copy(lane, &first, square.data(), sizeof first);
  gpu::wait_for(lane);
  return first == n;
}

}  // namespace

bool environment_forces_tf32(Device gpu) {
  static const bool is_forced = [&] {
    const HiddenVariables hidden;
    return !hidden.empty() && sgemm_uses_tf32(gpu);
  }();
  return is_forced;
}

}  // namespace lazuli::detail::cuda_backend
