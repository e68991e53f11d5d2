// Gzipped text, and NumPy's archives.
#include "support/files.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("compressed") {

namespace {

std::string bytes_in(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace

TEST_CASE("every text format loads back, plain and gzipped") {
  const ScratchDirectory scratch;
  const Matrix<double> A{{1.5, -2}, {3, 400}};
  for (const std::string name : {"a.txt", "a.tsv", "a.tab", "a.dat", "a.DATA", "a.csv", "a.mtx"}) {
    CAPTURE(name);
    save(scratch.path() / name, A);
    save(scratch.path() / (name + ".gz"), A);
    CHECK(bytes_in(scratch.path() / (name + ".gz")).starts_with("\x1f\x8b"));
    CHECK(listed(load<Matrix<double>>(scratch.path() / name)) == listed(A));
    CHECK(listed(load<Matrix<double>>(scratch.path() / (name + ".gz"))) == listed(A));
  }
  CHECK(bytes_in(scratch.path() / "a.txt") == "1.5\t-2\n3\t400\n");
  CHECK_ERROR(save(scratch.path() / "a.npy.gz", A), FileError, "must end in");
}

TEST_CASE("a gzipped file that is cut short or damaged is refused") {
  const ScratchDirectory scratch;
  save(scratch.path() / "a.csv.gz", randn<double>(50, 4, Seed{1}));
  std::string bytes = bytes_in(scratch.path() / "a.csv.gz");
  CHECK_ERROR(load_bytes<Matrix<double>>(bytes.substr(0, bytes.size() - 4), "a.csv.gz"), FileError,
              "cannot be expanded");
  bytes[bytes.size() / 2] ^= 1;
  CHECK_ERROR(load_bytes<Matrix<double>>(bytes, "a.csv.gz"), FileError, "cannot be expanded");
}

TEST_CASE("joined gzip files load whole, or not at all") {
  const ScratchDirectory scratch;
  save(scratch.path() / "a.csv.gz", Matrix<double>{{1, 2}});
  const std::string one = bytes_in(scratch.path() / "a.csv.gz");
  const auto loaded = [](const std::string& bytes) {
    return listed(load_bytes<Matrix<double>>(bytes, "a.csv.gz"));
  };
  CHECK(loaded(one + one) == std::vector<double>{1, 2, 1, 2});
  CHECK(loaded(one + std::string(512, '\0')) == std::vector<double>{1, 2});
  CHECK(loaded("1,2\n") == std::vector<double>{1, 2});
  CHECK_ERROR(loaded(one + "?" + one.substr(1)), FileError, "cannot be expanded");
  CHECK_ERROR(loaded(one + one.front()), FileError, "cannot be expanded");
  CHECK_ERROR(loaded(one + "3,4\n"), FileError, "cannot be expanded");
}

TEST_CASE("an archive holds arrays of every kind by name") {
  const ScratchDirectory scratch;
  const auto path = scratch.path() / "a.npz";
  const Matrix<float> A{{1, 0, 2}, {0, 3, 0}};
  const Sparse<float> S = A;
  const Batch<double> Q = randn<double>(3, 2, 4, Seed{1});
  save(path, named("A", A), named("größe", 2 * A.row(0)), named("S", S), named("Q", Q),
       named("none", Vector<Index>(0)));
  CHECK(listed(load<Matrix<float>>(path, "A")) == listed(A));
  CHECK(listed(load<Vector<Index>>(path, "größe", Device::cpu())) == std::vector<Index>{2, 0, 4});
  CHECK(listed(load<Sparse<double>>(path, "S")) == std::vector<double>{1, 0, 2, 0, 3, 0});
  CHECK(load<Sparse<float>>(path, "A").nonzeros() == 3);
  CHECK(load<Batch<double>>(path, "Q").to_host() == Q.to_host());
  CHECK(load<Vector<Index>>(path, "none").size() == 0);
  CHECK_ERROR(load<Matrix<float>>(path), FileError, "name one", "\"A\", \"Q\", \"S\"");
  CHECK_ERROR(load<Matrix<float>>(path, "B"), FileError, "no array called \"B\"");
  CHECK_ERROR(load<Matrix<float>>(path, "S"), FileError, "as a Sparse");

  save(path, A.t());
  CHECK(load<Matrix<float>>(path).rows() == 3);
  save(path, named("data", S));
  CHECK(listed(load<Sparse<float>>(path)) == listed(A));
  CHECK(listed(load<Sparse<float>>(path, "data")) == listed(A));
}

TEST_CASE("a bad name leaves the old archive whole") {
  const ScratchDirectory scratch;
  const auto path = scratch.path() / "a.npz";
  const Vector<float> x{1, 2};
  save(path, named("x", x));
  for (const char* name : {"", "..", "../x", "a\\b", "a\nb"}) {
    CHECK_ERROR(save(path, named(name, x)), FileError, "cannot name an array");
  }
  CHECK_ERROR(save(path, named("y", x), named("y", x)), FileError, "two arrays");
  CHECK_ERROR(save(scratch.path() / "a.npy", named("x", x)), FileError, "only a .npz");
  CHECK(listed(load<Vector<float>>(path, "x")) == listed(x));
}

TEST_CASE("an archive that lies is refused") {
  const ScratchDirectory scratch;
  save(scratch.path() / "a.npz", ones<double>(100));
  const std::string bytes = bytes_in(scratch.path() / "a.npz");
  const auto changed = [&](std::size_t place, char to) {
    std::string other = bytes;
    other.at(place) = to;
    return load_bytes<Vector<double>>(other, "a.npz");
  };
  const std::size_t size_in_directory = bytes.rfind("PK\1\2") + 24;
  CHECK_ERROR(changed(size_in_directory + 3, '\x7f'), FileError, "past the limit");
  CHECK_ERROR(changed(size_in_directory + 1, '\x10'), FileError, "damaged");
  CHECK_ERROR(changed(size_in_directory + 1, '\1'), FileError, "damaged");
  CHECK_ERROR(changed(bytes.size() / 2, 'x'), FileError, "damaged");
  CHECK_ERROR(load_bytes<Vector<double>>(bytes.substr(0, 500), "a.npz"), FileError, "zip archive");
}

}  // TEST_SUITE("compressed")
