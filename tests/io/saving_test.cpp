// What is saved loads back, and a good file is never lost.
#include "support/files.hpp"

#include <sys/resource.h>

#include <csignal>
#include <cstring>
#include <random>

using namespace lazuli;
using namespace support;
namespace fs = std::filesystem;

TEST_SUITE("saving") {

namespace {

constexpr std::array names{"a.npy", "a.mtx", "a.csv"};

std::string content_of(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

// Any bits but NaN's, whose payload text does not keep.
template <class T>
Matrix<T> random_bits(Index rows, Index cols, Layout layout) {
  using R = detail::Real<T>;
  Matrix<T> A(rows, cols, layout, Device::cpu());
  const std::span parts(reinterpret_cast<R*>(A.data()),
                        A.size() * (detail::is_complex_v<T> ? 2 : 1));
  std::mt19937_64 random(rows);
  for (R& part : parts) {
    const std::uint64_t bits = std::same_as<T, bool> ? random() % 2 : random();
    std::memcpy(static_cast<void*>(&part), &bits, sizeof part);
    part = std::isnan(static_cast<double>(part)) ? R{} : part;
  }
  if constexpr (FloatingElement<T>) {
    parts[0] = parts[3] = -0.0F;
    parts[1] = parts[2] = -infinity;
  }
  return A;
}

struct DecimalComma : std::numpunct<char> {
 protected:
  [[nodiscard]] char do_decimal_point() const override { return ','; }
  [[nodiscard]] std::string do_grouping() const override { return "\1"; }
};

}  // namespace

TEST_CASE_TEMPLATE("every format gives the same bits back, in any locale", T, ALL_ELEMENT_TYPES,
                   float16, bfloat16, Index, bool) {
  const ScratchDirectory scratch;
  const std::locale before = std::locale::global(std::locale(std::locale(), new DecimalComma));
  for (const Layout layout : layouts) {
    const Matrix<T> A = random_bits<T>(113, 71, layout);
    for (const char* name : names) {
      CAPTURE(std::string(name));
      save(scratch.path() / name, A.to(default_device()));
      Matrix<T> back(113, 71, layout, Device::cpu());
      back = load<Matrix<T>>(scratch.path() / name).block(0, 0, 113, 71);
      CHECK(std::memcmp(static_cast<const void*>(back.data()), A.data(), A.size() * sizeof(T)) ==
            0);
    }
  }
  std::locale::global(before);
}

TEST_CASE("formulas, views and every rank") {
  const ScratchDirectory scratch;
  const Matrix<float> A{{1, 0, 3}, {4, 5, not_a_number}};
  const Sparse<cfloat> S(2, 3, std::vector{1, 0}, std::vector{0, 2}, {{1, 2}, 0.1F});
  for (const char* name : names) {
    const fs::path path = scratch.path() / name;
    save(path, 2 * A.t());
    CHECK(load<Matrix<float>>(path).at(2, 0) == 6);
    CHECK(std::isnan(load<Matrix<float>>(path).at(2, 1)));
    save(path, A.row(0).reversed());
    CHECK(listed(load<Matrix<float>>(path).row(0)) == std::vector<float>{3, 0, 1});
    save(path, sum(A.col(0)));
    CHECK(load<Scalar<float>>(path).value() == 5);
    save(path, S);
    CHECK(listed(load<Sparse<cfloat>>(path)) == listed(S));
  }
  CHECK(content_of(scratch.path() / "a.csv") == "0+0j,0+0j,0.1+0j\n1+2j,0+0j,0+0j\n");
  CHECK(content_of(scratch.path() / "a.mtx") ==
        "%%MatrixMarket matrix coordinate complex general\n2 3 2\n1 3 0.1 0\n2 1 1 2\n");
  const Batch<double> Q = randn<double>(5, 2, 3);
  save(scratch.path() / "q.npy", Q);
  CHECK(load<Batch<double>>(scratch.path() / "q.npy").to_host() == Q.to_host());
  for (const char* name : {"a.npy", "a.mtx"}) {
    save(scratch.path() / name, Matrix<float>(0, 3));
    CHECK(load<Matrix<float>>(scratch.path() / name).cols() == 3);
  }
}

TEST_CASE("a save that fails leaves the old file, and nothing else") {
  const ScratchDirectory scratch;
  const fs::path path = scratch.path() / "a.csv";
  save(path, ones<float>(1, 2));
  CHECK_ERROR(save(path, Matrix<float>(0, 3)), FileError, "0×3", ".npy");
  CHECK_ERROR(save(path, inv(zeros<float>(2, 2))), NumericalError, "singular");
  CHECK_ERROR(capture([&] { save(path, ones<float>(2)); }), Error, "capture");
  CHECK_ERROR(save(scratch.path() / "no" / "a.csv", ones<float>(2)), FileError, "No such file");
  CHECK_ERROR(save(scratch.path() / "a.xlsx", ones<float>(2)), FileError, "must end in");

  // As on a full disk.
  const Matrix<float> large(300, 300);
  rlimit before{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &before) == 0);
  const rlimit small{1000, before.rlim_max};
  REQUIRE((std::signal(SIGXFSZ, SIG_IGN) != SIG_ERR));
  REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
  const std::string message = message_of<FileError>([&] { save(path, large); });
  REQUIRE(setrlimit(RLIMIT_FSIZE, &before) == 0);
  check_words(message, {"a.csv", "cannot be saved", "too large"});

  CHECK(content_of(path) == "1,1\n");
  CHECK(std::distance(fs::directory_iterator(scratch.path()), {}) == 1);
}

TEST_CASE("a file keeps its permissions, and a link stays a link") {
  const ScratchDirectory scratch;
  const fs::path file = scratch.path() / "a.csv";
  const fs::path link = scratch.path() / "link.csv";
  fs::create_symlink("a.csv", link);
  save(link, ones<float>(1));
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  save(link, ones<float>(2));
  CHECK(fs::is_symlink(link));
  CHECK(content_of(file) == "1\n1\n");
  CHECK(fs::status(file).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  fs::create_directory(scratch.path() / "folder.csv");
  CHECK_ERROR(save(scratch.path() / "folder.csv", ones<float>(1)), FileError, "not a regular file");
}

}  // TEST_SUITE("saving")
