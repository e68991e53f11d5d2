// Which versions of the vendor's libraries are worked round, on which cards.
#include "support/support.hpp"

#include <lazuli/codegen/target/quirks.hpp>

TEST_SUITE("quirks") {

using lazuli::detail::quirks_of;
using lazuli::detail::Toolkit;

TEST_CASE("a quirk holds only for the releases and cards that have it") {
  const auto cuda_12_8 = [](int card) { return Toolkit{card, {12, 8, 4}, {11, 7, 3}, {12, 5, 8}}; };
  const auto cuda_13_0 = [](int card) { return Toolkit{card, {13, 0, 0}, {12, 0, 3}, {12, 6, 2}}; };
  const auto cuda_13_2 = [](int card) { return Toolkit{card, {13, 3, 0}, {12, 1, 0}, {12, 7, 9}}; };
  CHECK(quirks_of(cuda_12_8(90)).trmm_of_one_row_is_wrong);
  CHECK(quirks_of(cuda_12_8(90)).syevd_has_a_limit);
  CHECK(!quirks_of(cuda_13_0(90)).syevd_has_a_limit);
  CHECK(quirks_of(cuda_13_0(90)).mixed_spmv_is_wrong);
  CHECK(!quirks_of(cuda_13_2(90)).mixed_spmv_is_wrong);
  CHECK(quirks_of(cuda_13_0(100)).float_syrkx_is_wrong);
  CHECK(!quirks_of(cuda_13_0(90)).float_syrkx_is_wrong);
  CHECK(!quirks_of(cuda_12_8(100)).float_syrkx_is_wrong);
  CHECK(quirks_of(cuda_13_0(103)).algorithm_66_races);
  CHECK(!quirks_of(cuda_13_2(103)).algorithm_66_races);
  CHECK(quirks_of(cuda_13_0(121)).half_gemm_can_fault);
  CHECK(!quirks_of(cuda_13_0(120)).half_gemm_can_fault);
}

}  // TEST_SUITE("quirks")
