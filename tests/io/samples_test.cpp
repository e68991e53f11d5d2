// Public Matrix Market and NumPy files, from the folder that LAZULI_SAMPLE_DATA names.
#include "support/reference.hpp"

#include <Eigen/Eigenvalues>

#include <cstdlib>

using namespace lazuli;
using namespace support;

TEST_SUITE("samples") {

TEST_CASE("published matrices load with their published properties") {
  const char* folder = std::getenv("LAZULI_SAMPLE_DATA");
  if (folder == nullptr || !std::filesystem::exists(folder)) {
    return skip("the sample files are absent");
  }
  const std::filesystem::path data = folder;

  const auto bus = load<Matrix<double>>(data / "494_bus.mtx");
  CHECK(bus.to_host() == bus.t().to_host());
  const Eigen::MatrixXd dense = reference_of(bus).real().cast<double>();
  CHECK((dense.array() != 0).count() == 2 * 1080 - 494);
  const auto network = load<Sparse<double>>(data / "494_bus.mtx");
  CHECK(network.nonzeros() == 2 * 1080 - 494);
  CHECK(network.to_host() == bus.to_host());
  const Eigen::VectorXd spectrum =
      Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(dense, Eigen::EigenvaluesOnly).eigenvalues();
  CHECK(spectrum(0) == doctest::Approx(0.0124224).scale(0));
  CHECK(spectrum(493) == doctest::Approx(30005.1));

  CHECK(load<Matrix<float>>(data / "LFAT5.mtx").rows() == 14);
  CHECK(load<Matrix<double>>(data / "nist_ex1_more_freeformat.mtx").at(3, 4) == 33.32);
  const auto pattern = load<Matrix<float>>(data / "coordinate_pattern_symmetric_row.mtx");
  CHECK(pattern.to_host() == (pattern % pattern).t().to_host());
  CHECK(load<Matrix<cdouble>>(data / "array_hermitian.mtx").to_host() ==
        load<Matrix<cdouble>>(data / "array_hermitian_general.mtx").to_host());

  const auto densities = load<Matrix<double>>(data / "jf_skew_t_gamlss_pdf_data.npy");
  CHECK(densities.rows() == 4);
  CHECK(densities.cols() == 123);
  CHECK(densities.at(0, 1) == -9.5);
  CHECK_ERROR(load<Matrix<double>>(data / "stable-loc-scale-sample-data.npy"), FileError,
              "structured", "not a matrix");
}

}  // TEST_SUITE("samples")
