// Views of other libraries' arrays.
#include "support/support.hpp"

#include <lazuli/eigen.hpp>
#include <lazuli/mdspan.hpp>

#ifdef LAZULI_HAS_CUDA
#include <cuda/std/mdspan>
#endif

using namespace lazuli;
using namespace support;

TEST_SUITE("neighbours") {

namespace {

using Floats = std::vector<float>;

template <class Object, class View>
constexpr bool is_seen_as = std::same_as<decltype(view(std::declval<Object>())), View>;

static_assert(is_seen_as<Floats&, VectorView<float>>);
static_assert(is_seen_as<const Floats&, VectorView<const float>>);
static_assert(is_seen_as<const std::span<Index, 3>&, VectorView<Index>>);
static_assert(is_seen_as<Eigen::ArrayXXcd&, MatrixView<cdouble>>);
static_assert(is_seen_as<const Eigen::Vector3f&, VectorView<const float>>);
static_assert(is_seen_as<Eigen::Map<const Eigen::RowVectorXd>, RowView<const double>>);
static_assert(is_seen_as<Eigen::Block<const Eigen::MatrixXf>, MatrixView<const float>>);
static_assert(is_seen_as<Eigen::VectorX<Eigen::half>&, VectorView<float16>>);

#ifdef LAZULI_HAS_CUDA
// NOLINTBEGIN(readability-identifier-naming): the standard gives these names
struct Offset {
  template <class Extents>
  struct mapping : cuda::std::layout_right::mapping<Extents> {
    using Base = cuda::std::layout_right::mapping<Extents>;
    using layout_type = Offset;
    int operator()(int i, int j) const { return 2 + Base::operator()(i, j); }
  };
};
// NOLINTEND(readability-identifier-naming)
#endif

}  // namespace

TEST_CASE("standard containers are read and written in place") {
  Floats elements{1, 2, 3, 4};
  const Vector<float> x = view(elements).to(default_device());
  view(std::span(elements).last(2)) = eval(10 * x.segment(0, 2));
  CHECK(elements == Floats{1, 2, 10, 20});
  elements.clear();
  CHECK(view(elements).size() == 0);
}

TEST_CASE_TEMPLATE("Eigen's matrices, blocks and maps", M, Eigen::MatrixXd,
                   Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>) {
  M whole = (9 * M::Random(7, 9)).array().round();
  M expected = whole;
  CHECK(view(whole).data() == whole.data());
  CHECK(view(whole.block(1, 2, 3, 4)).ld() == whole.outerStride());
  CHECK(view(whole).layout() == (M::IsRowMajor ? row_major : col_major));
  const Matrix<double> A = view(whole.transpose()).to(default_device());
  CHECK(to_eigen(A.t() * A) == expected * expected.transpose());
  CHECK(to_eigen(A.row(1)) == expected.col(1).transpose());

  view(whole.block(1, 2, 3, 2)) = view(whole.topLeftCorner(3, 4)) * view(whole.block(3, 7, 4, 2));
  expected.block(1, 2, 3, 2) = (expected.topLeftCorner(3, 4) * expected.block(3, 7, 4, 2)).eval();
  view(whole.row(6).head(7)) += view(whole.col(8)).t();
  expected.row(6).head(7) += expected.col(8).transpose();
  view(whole.diagonal()).fill(3);
  expected.diagonal().fill(3);
  CHECK(whole == expected);

  // Neither stride is 1.
  using Spread = Eigen::Map<M, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;
  Spread ours(whole.data(), 3, 3, {20, 2});
  const Eigen::MatrixXd before = ours;
  view(ours) = view(ours) * view(ours).t() + view(ours);
  CHECK(ours == before * before.transpose() + before);
  CHECK_ERROR(view(Spread(whole.data(), 3, 3, {2, 1})), ShapeError, "overlap", "const");
}

TEST_CASE("every routine takes a matrix with no stride of 1, and writes one") {
  constexpr Index n = 40;
  const Matrix<double> tight = floor(5 * randu<double>(n, n)) + 200 * eye();
  Vector<double> memory = not_a_number * ones<double>(6 * n * n);
  const auto spread = [&](Index first, Index down, Index across) {
    return view(Eigen::Map<Eigen::MatrixXd, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>(
        memory.data() + first, n, n, {across, down}));
  };
  const MatrixView<double> from = spread(0, 2, 2 * n + 1);
  const MatrixView<double> to = spread(3 * n * n, 2 * n + 1, 2);
  from = tight;
  const auto check = [&](const auto& formula) {
    run(to, formula(from));
    CHECK((norm(to - formula(tight)) <= 1e-13 * norm(to)).value());
  };
  check([](const auto& A) { return 2 * A.t() + A; });
  check([](const auto& A) { return A * A.t() + A * A + A; });
  check([](const auto& A) { return trimat(A, lower) * symmat(A, upper); });
  {
    const Scope scope{Kernels::vendor};
    check([&](const auto& A) { return symmat(A, upper) * tight; });
    CHECK(explain(Matrix<double>(), symmat(from, upper) * tight).temporary_bytes() == 0);
  }
  check([](const auto& A) { return relu(A * A + each_col(A.col(0))); });
  check([](const auto& A) { return solve(A, A.t()); });
  check([](const auto& A) { return inv(trimat(A, upper)); });
  check([](const auto& A) { return irdft(rdft(A, per_row), n, per_row); });
  check([](const auto& A) { return fftshift(A, per_col); });
  check([](const auto& A) { return hstack(A * A.col(0), A.block(0, 1, n, n - 1)); });
  trimat(to, lower) = from * from.t();
  CHECK(all_of(trimat(to, lower) == trimat(tight * tight.t(), lower)).value());
  CHECK(count(isnan(memory)).value() == 4 * n * n);
}

#ifdef LAZULI_HAS_CUDA
TEST_CASE("an mdspan of one, two or three axes") {
  namespace md = cuda::std;
  Vector<float> x = linspace<float>(0, 11, 12);
  CHECK(view(md::mdspan(x.data(), 12)).at(5) == 5);
  CHECK(listed(view(md::mdspan(x.data(), 3, 4)).row(1)) == Floats{4, 5, 6, 7});
  CHECK(listed(sum(view(md::mdspan(x.data(), 2, 2, 3)))) == Floats{15, 51});
  using Columns = md::mdspan<const float, md::extents<int, 3, 4>, md::layout_left>;
  static_assert(is_seen_as<Columns, MatrixView<const float>>);
  CHECK(listed(view(Columns(x.data())).row(1)) == Floats{1, 4, 7, 10});

  const md::layout_stride::mapping spread(md::extents<int, 2, 2>(), md::array{2, 6});
  view(md::mdspan(x.data(), spread)) = -view(Columns(x.data())).block(1, 0, 2, 2);
  CHECK(listed(x) == Floats{-1, 1, -2, 3, 4, 5, -4, 7, -5, 9, 10, 11});
  CHECK_ERROR(view(md::mdspan<float, md::extents<int, 2, 2, 3>, md::layout_left>(x.data())),
              ShapeError, "one after another");
}

TEST_CASE("an mdspan whose mapping starts further on") {
  namespace md = cuda::std;
  Vector<float> x = linspace<float>(0, 5, 6);
  const md::extents<int, 2, 2> extents;
  const md::mdspan<float, md::extents<int, 2, 2>, Offset> shifted(x.data(), {extents});
  CHECK(listed(view(shifted)) == Floats{2, 3, 4, 5});
}
#endif

}  // TEST_SUITE("neighbours")
