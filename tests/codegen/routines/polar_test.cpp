// The SVD of floats where they cannot go by way of double: on a GPU that is slow in double, or when
// memory is short. The public interface cannot ask for either.
#include "support/passes.hpp"
#include "support/spectra.hpp"

#include <lazuli/codegen/runtime/submit.hpp>
#include <lazuli/core/failure.hpp>

using namespace lazuli;
using namespace support;

TEST_SUITE("polar") {

namespace {

// Just past the sizes of Jacobi's method.
constexpr detail::Shape shape{140, 130};

template <class T>
Svd<T> svd_in_scarce_room(const Matrix<T>& A) {
  Svd<T> found{zeros<T>(A.rows(), A.cols()), zeros<float>(A.cols()), zeros<T>(A.cols(), A.cols())};
  const auto pieces = detail::make_svd(A);
  const Statement left(found.U, std::get<0>(pieces));
  const Statement values(found.s, std::get<1>(pieces));
  const Statement right(found.V, std::get<2>(pieces));
  const std::array job{left.assignment(), values.assignment(), right.assignment()};
  std::optional<detail::Buffer> temporaries;
  const auto plan = detail::plan_that_fits(job, {.room = detail::Room::scarce}, temporaries);
  plan->begin(job);
  plan->run({job, temporaries.value().data(), plan->temporary_offsets,
             detail::failure_log_for(plan->device)});
  return found;
}

}  // namespace

TEST_CASE("floats take the polar iteration only where double is slow or has no room") {
  const Matrix<float> A(shape.rows, shape.cols);
  const Vector<float> s(shape.cols);
  const Statement statement(s, detail::make_spectrum<detail::Method::svd, float>(A));
  const auto products_for = [&](const detail::Planning& planning) {
    return std::ranges::count(make_plan(statement, planning).steps, Routine::gemm,
                              [](const detail::StepData& step) { return step.label.routine; });
  };
  detail::Planning slow_in_double = for_a_gpu;
  slow_in_double.machine.is_fast_in_double = false;
  detail::Planning scarce = for_a_gpu;
  scarce.room = detail::Room::scarce;
  CHECK(products_for(for_a_gpu) <= 2);
  CHECK(products_for(slow_in_double) > 20);
  CHECK(products_for(scarce) > 20);
}

TEST_CASE_TEMPLATE("an SVD in scarce room passes LAPACK's tests", T, float, cfloat) {
  // The CPU has one method, whatever the size.
  const auto [m, n, count] = default_device().is_gpu() ? shape : detail::Shape{20, 16};
  for (const long double least : {0.01L, 10 * epsilon<T>, 0.0L}) {
    for (const auto& values : spectra_down_to(least, n)) {
      const Reference a = with_singular_values<T>(values, m, n);
      check_svd_ratios(svd_in_scarce_room(matrix_of<T>(a)), a);
    }
  }
}

}  // TEST_SUITE("polar")
