// Matrix Market files, clean and as people really save them.
#include "support/files.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("matrix_market") {

namespace {

using Doubles = std::vector<double>;
using Complexes = std::vector<cdouble>;

template <class A = Matrix<double>>
A load_text(const std::string& content, const std::string& name = "m.mtx") {
  return load_bytes<A>(content, name);
}

std::string file(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix " + kind + "\n" + body;
}

std::string sparse(const std::string& body) { return file("coordinate real general", body); }

}  // namespace

TEST_CASE("every format, field and symmetry") {
  CHECK(listed(load_text(file("coordinate real symmetric", "2 2 3\n1 1 1\n2 1 2\n2 2 3\n"))) ==
        Doubles{1, 2, 2, 3});
  CHECK(listed(load_text(file("coordinate integer skew-symmetric", "2 2 1\n1 2 5\n"))) ==
        Doubles{0, 5, -5, 0});
  CHECK(listed(load_text(file("coordinate pattern general", "1 2 1\n1 2\n"))) == Doubles{0, 1});
  CHECK(listed(load_text(sparse("1 1 2\n1 1 2\n1 1 3\n"))) == Doubles{5});
  CHECK(listed(load_text(file("array real general", "2 3\n1\n2\n3\n4\n5\n6"))) ==
        Doubles{1, 3, 5, 2, 4, 6});
  CHECK(listed(load_text(file("array real symmetric", "2 2\n1\n2\n3\n"))) == Doubles{1, 2, 2, 3});
  CHECK(listed(load_text(file("array real skew-symmetric", "2 2\n7\n"))) == Doubles{0, -7, 7, 0});
  CHECK(
      listed(load_text<Matrix<cdouble>>(file("array complex hermitian", "2 2\n1 0\n2 3\n4 0\n"))) ==
      Complexes{1, {2, -3}, {2, 3}, 4});
  CHECK(listed(load_text<Matrix<cdouble>>(sparse("1 1 1\n1 1 2\n"))) == Complexes{2});
  CHECK(load_text(sparse("0 3 0\n")).cols() == 3);
  CHECK(load_text(sparse("1 1 0\n")).device() == default_device());
}

TEST_CASE("a Sparse loads as the same matrix, without ever being dense") {
  for (const std::string& content :
       {file("coordinate real symmetric", "3 3 4\n1 1 1\n2 1 2\n1 3 4\n2 1 5\n"),
        file("coordinate pattern general", "1 2 2\n1 2\n1 2\n"),
        file("coordinate complex hermitian", "2 2 1\n2 1 3 4\n"),
        file("array real skew-symmetric", "3 3\n7\n0\n8\n"), sparse("0 3 0\n")}) {
    CHECK(listed(load_text<Sparse<cdouble>>(content)) ==
          listed(load_text<Matrix<cdouble>>(content)));
  }
  CHECK(load_text<Sparse<float>>(file("array real general", "1 3\n7\n0\n8\n")).nonzeros() == 2);
  const auto huge = load_text<Sparse<double>>(
      file("coordinate real symmetric", "9000000 9000000 1\n9000000 2 5\n"));
  CHECK(huge.at(1, 8999999) == 5);
  CHECK_ERROR(load_text<Sparse<float>>(sparse("2 2 1\n3 1 1\n")), FileError, ":3:", "row 3");
  CHECK_ERROR(load_text<Sparse<float>>(sparse("9000000000 2 0\n")), FileError, ":2:", "limit");
}

TEST_CASE("a vector may be saved either way round") {
  CHECK(listed(load_text<Vector<double>>(sparse("1 3 1\n1 2 5\n"))) == Doubles{0, 5, 0});
  CHECK(load_text<Vector<double>>(sparse("3 1 0\n")).rows() == 3);
  CHECK_ERROR(load_text<Vector<double>>(sparse("2 3 0\n")), FileError, "2×3", "not a vector");
}

TEST_CASE("an untidy file loads as the clean one") {
  for (const char* content :
       {"\xEF\xBB\xBF%%MatrixMarket matrix coordinate real general\r\n1 2 2\r\n1 1 1500\r\n1 2 "
        "-.25\r\n",
        "%%matrixmarket MATRIX Coordinate Real General\r% note\r\r1 2 2\r1 1 1.5D+03\r1 2 -25e-2",
        "\n %%MatrixMarket\tmatrix array real general \n\n1\t2\n +1500.  % "
        "first\n\n%\n-0.25\n\n"}) {
    CHECK(listed(load_text(content, "M.MTX")) == Doubles{1500, -0.25});
  }
}

TEST_CASE("numbers round once, to the type asked for") {
  const auto as_float = [](const std::string& number) {
    return load_text<Matrix<float>>(sparse("1 1 1\n1 1 " + number)).at(0, 0);
  };
  CHECK(as_float("1.00000005960464477539062500000001") == 1.0000001F);
  CHECK(as_float("1e-60") == 0);
  CHECK(as_float("-Inf") == -infinity);
  CHECK_ERROR(as_float("1e60"), FileError, ":3:", "out of range for float");
}

TEST_CASE("integers stay exact") {
  CHECK(load_text<Scalar<Index>>(sparse("1 1 2\n1 1 9007199254740992\n1 1 1")).value() ==
        9007199254740993);
  CHECK_ERROR(load_text<Matrix<Index>>(sparse("1 1 2\n1 1 9223372036854775807\n1 1 1")), FileError,
              ":4:", "out of range");
  CHECK_ERROR(load_text<Matrix<bool>>(sparse("2 3 1\n1 3 2")), FileError, "row 1 and column 3",
              "neither 0 nor 1");
}

TEST_CASE("a bad file is refused with its line and cause") {
  CHECK_ERROR(load<Matrix<double>>("no/such.mtx"), FileError, "no/such.mtx", "No such file");
  CHECK_ERROR(load_text("1,2", "m.xlsx"), FileError, "m.xlsx", "must end in");
  CHECK_ERROR(load_text(""), FileError, "empty");
  CHECK_ERROR(load_text("\xFF\xFE%"), FileError, "UTF-16");
  CHECK_ERROR(load_text("%%MatrixMarket matrix array real\n"), FileError, "banner has 4 words");
  CHECK_ERROR(load_text("\x1b[2J 2\n"), FileError, "m.mtx:1:", "banner", "\\x1b");
  CHECK_ERROR(load_text(file("array quaternion general", "")), FileError, "quaternion");
  CHECK_ERROR(load_text(file("array complex general", "1 1\n1 2\n")), FileError, "std::complex");
  CHECK_ERROR(load_text(file("array real symmetric", "2 3\n")), FileError, "2×3", "symmetry");
  CHECK_ERROR(load_text(sparse("")), FileError, "size line");
  CHECK_ERROR(load_text(sparse("2 -2 0\n")), FileError, "negative");
  CHECK_ERROR(load_text(sparse("2 2 1\n0 1 1.0\n")), FileError, ":3:", "row 0", "start at 1");
  CHECK_ERROR(load_text(sparse("2 2 1\n1 3 1.0\n")), FileError, "column 3");
  CHECK_ERROR(load_text(sparse("2 2 1\n1 1 1,5\n")), FileError, "\"1,5\"", "point");
  CHECK_ERROR(load_text(sparse("2 2 1\n1 1.5 1\n")), FileError, "whole number");
  CHECK_ERROR(load_text(sparse("2 2 1\n1 1     \n")), FileError, "needs 3", "has 2");
  CHECK_ERROR(load_text(sparse("2 2 1\n1 1-2.0\n")), FileError, "needs 3", "has 2");
  CHECK_ERROR(load_text(sparse("2 2 1\n1 1 2 3\n")), FileError, "needs 3", "has 4");
  CHECK_ERROR(load_text(sparse("2 2 2\n1 1 1.00000000\n")), FileError, "after 1 of its 2");
  CHECK_ERROR(load_text(sparse("2 2 1\n1 1 1\n2 2 2\n")), FileError, ":4:", "more");
  CHECK_ERROR(load_text(file("coordinate real symmetric", "2 2 2\n2 1 1\n1 2 1\n")), FileError,
              "mirror");
  CHECK_ERROR(load_text(file("coordinate real skew-symmetric", "1 1 1\n1 1 1\n")), FileError,
              "diagonal");
}

TEST_CASE("a size that cannot be right is refused before allocating") {
  CHECK_ERROR(load_text(file("array real general", "40000 40000\n1\n")), FileError,
              "1600000000 entries");
  CHECK_ERROR(load_text(sparse("9000000 9000000 0\n")), FileError, "memory");
  CHECK_ERROR(load_text(sparse("9000000000000 9000000000000 0\n")), FileError, "memory");
}

TEST_CASE("repeats in a pattern are summed") {
  const std::string content =
      "%%MatrixMarket matrix coordinate pattern general\n1 2 3\n1 1\n1 2\n1 1\n";
  CHECK(listed(load_bytes<Matrix<float>>(content, "a.mtx")) == std::vector<float>{2, 1});
  CHECK(listed(load_bytes<Sparse<float>>(content, "a.mtx")) == std::vector<float>{2, 1});
}
}  // TEST_SUITE("matrix_market")
