// Faults that only some versions of the vendor's libraries have, on some cards. Each is from
// NVIDIA's release notes, and docs/vendors.md says what lazuli does about it.
#pragma once

#include <array>

namespace lazuli::detail {

struct Toolkit {
  using Version = std::array<int, 3>;

  int architecture;  // 90 for compute capability 9.0
  Version cublas;
  Version cusolver;
  Version cusparse;
};

struct Quirks {
  bool overruns_shared_factors = false;
  bool long_transposed_gemv_is_wrong = false;
  bool float_syrkx_is_wrong = false;
  bool trmm_of_one_row_is_wrong = false;
  bool half_gemm_can_fault = false;
  bool algorithm_66_races = false;
  bool mixed_spmv_is_wrong = false;
  bool syevd_has_a_limit = false;
  // This one is found by trial, for one product, when its plan is loaded.
  bool epilogue_loses_nan = false;
};

// CUDA 13.0 has cuBLAS 13.0.0, its first update 13.0.2, and CUDA 13.2 has 13.3.
constexpr Quirks quirks_of(const Toolkit& toolkit) {
  using Version = Toolkit::Version;
  const auto [architecture, cublas, cusolver, cusparse] = toolkit;
  const int generation = architecture / 10;
  return {
      .overruns_shared_factors = generation == 12,
      .long_transposed_gemv_is_wrong = generation == 12,
      .float_syrkx_is_wrong =
          generation >= 10 && cublas >= Version{13, 0, 0} && cublas < Version{13, 0, 2},
      .trmm_of_one_row_is_wrong = cublas < Version{13, 0, 0},
      .half_gemm_can_fault = architecture == 121 && cublas < Version{13, 3, 0},
      .algorithm_66_races = (generation == 10 || generation == 11) && cublas < Version{13, 1, 1},
      .mixed_spmv_is_wrong = cusparse < Version{12, 6, 3},
      .syevd_has_a_limit = cusolver < Version{12, 0, 0}};
}

}  // namespace lazuli::detail
