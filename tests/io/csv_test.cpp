// CSV files, clean and as people really save them.
#include "support/files.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("csv") {

namespace {

template <class A = Matrix<double>>
A load_csv(const std::string& content) {
  return load_bytes<A>(content, "t.csv");
}

}  // namespace

TEST_CASE("an untidy file loads as the clean one") {
  for (const char* content : {
           "1.5,-2\n3,400\n",
           "\uFEFF1.5,-2\r\n\r\n3,400",
           "1.5 , -2\r+3,\t4e2\r",
           "mass,length\n1.5,-2\n3,400\n",
           "Results 2024\n\nx1,x2\n1.5,-2\n3,400\n",
           "x,2theta\n1.5,-2\n3,400\n",
           "Results,\n,\n1.5,-2\n3,400\n",
           "Results\n1.5 -2\n\t\n3 400\n",
           "2024 results\n1.5,-2\n3,400\n",
           "Results, by region, 2024\n1.5,-2\n3,400\n",
           "Results,,\nRows,2,\n,,\n\"mass,\nin kg\",length,\n1.5,-2,\n3,400,\n,,\n",
           "# x,y\n\"1.5\",\"-2\"\n# a note\n\"3\",\"400\"\n",
           "a\tb\n1.5\t-2\n3\t400\n",
           "a;b\n1,5;-2\n3;400,000\n",
           "sep=;\n1.5;-2\n3;400\n",
           "1,5\t-2\n3\t400\n",
           "\"1,5\",-2\n3,400\n",
           "1.5,\u22122\n3,4000e\u22121\n",
           ",a,b\n0,1.5,-2\n1,3,400\n",
           ",0,1\n0,1.5,-2\n1,3,400\n",
           "\"\",\"a\",\"b\"\n\"Ohio\",1.5,-2\n\"St. Paul, MN\",3,400\n",
           "\"a\" \"b\"\n\"New York\" 1.5 -2\n\"Ohio\" 3 400\n",
           "\"a\"\t\"b\"\n\"1\"\t1.5\t-2\n\"2\"\t3\t400\n",
           "\ta\tb\n2024-01-01\t1.5\t-2\n2024-01-02\t3\t400\n",
           "time,x\n,m\n1.5,-2\n3,400\n",
           "\"\",\"2020\",\"2021\"\n\"-1\",1.5,-2\n\"0.5\",3,400\n",
           ",\"w\n(kg)\",h\n0,1.5,-2\n\"two\n1,lines\",3,400\n",
           "\t0\t1\n0\t1.5\t-2\n1\t3\t400\n",
           " 1.500000e+00 -2.000000e+00\n3   400\n",
       }) {
    CAPTURE(std::string(content));
    const Matrix<double> A = load_csv(content);
    CHECK(A.rows() == 2);
    CHECK(A.layout() == col_major);
    CHECK(listed(A) == std::vector<double>{1.5, -2, 3, 400});
  }
}

TEST_CASE("a missing number is NaN, or an error for whole numbers") {
  constexpr double gap = -1;
  for (const auto& [content, wanted] : std::vector<std::pair<std::string, std::vector<double>>>{
           {"x,y\nNA,NA\n1,2\n", {gap, gap, 1, 2}},
           {"a,b\n1,\n2,3\n", {1, gap, 2, 3}},
           {"1,\n2,3\n", {1, gap, 2, 3}},
           {"a,b\n1,\n2,\n", {1, gap, 2, gap}},
           {",5\nN/A,null\n?,#N/A\n", {gap, 5, gap, gap, gap, gap}},
           {"1,2\n,\n3,4\n,\n", {1, 2, gap, gap, 3, 4}},
           {"a,b\n,\n1,2\n", {gap, gap, 1, 2}},
           {"a\tb\n\t1\n2\t\n", {gap, 1, 2, gap}},
           {"1\t\n2\t3\n", {1, gap, 2, 3}},
           {"\t2\n3\t4\n", {gap, 2, 3, 4}},
           {"x\n1\n\"\"\n", {1, gap}},
           {",a,b\n0,,\n1,2,3\n", {gap, gap, 2, 3}},
       }) {
    CAPTURE(content);
    std::vector<double> found = listed(load_csv(content));
    std::ranges::replace_if(found, [](double x) { return std::isnan(x); }, gap);
    CHECK(found == wanted);
    CHECK_ERROR(load_csv<Matrix<Index>>(content), FileError, "in cell", "is missing");
  }
}

TEST_CASE("the options skip lines and choose columns") {
  const auto with = [](const std::string& content, const Csv& options) {
    return listed(load_bytes<Matrix<double>>(content, "t.csv", options));
  };
  const std::vector<double> wanted{1, 2, 3, 4};
  CHECK(with("150,4,red,green\n1,2\n3,4\n", {.skip_rows = 1}) == wanted);
  CHECK(with("Title,,\ny,name,x\n2,\"Ada, Countess\",1\n4,Alan,3\n", {.columns = {2, 0}}) ==
        wanted);
  CHECK(with("2024-01-02 1 2\n2024-01-03 3 4\n", {.columns = {1, 2}}) == wanted);
  CHECK(with("a,t,b\n1,5'6\";x,2\n3,\"y\n7,z\",4\n", {.columns = {0, 2}}) == wanted);
  CHECK(with(",a\n1,2\n3,4\n", {.columns = {0, 1}}) == wanted);
  CHECK_ERROR(with("1,2\n", {.columns = {2}}), FileError, "count from 0 to 1");
  CHECK_ERROR(with("1,2\n", {.columns = {-1}}), FileError, "negative");
  CHECK_ERROR(with("1,2\n", {.skip_rows = 5}), FileError, "leaves no line");
  CHECK_ERROR(load_bytes<Matrix<double>>("", "t.npy", Csv{}), FileError, "tables of text");
}

TEST_CASE("one row settles that a title is no header") {
  CHECK(load_csv("Counts\n1,5\n2,-5\n").cols() == 2);
  CHECK(load_csv("Counts,\n1,5\n2,5\n").cols() == 2);
  CHECK(load_csv("Counts\n1,2,3\n").cols() == 3);
  CHECK(load_csv("My counts\n1 2 3\n4 5 6\n").cols() == 3);
  CHECK(load_csv("Results 2024\n1\n2\n").rows() == 2);
}

TEST_CASE("a first column that may be labels or data is refused") {
  CHECK_ERROR(load_csv("Monthly totals\n01 5 6\n02 7 8\n"), FileError, "row labels");
  CHECK_ERROR(load_csv("a b\n001 5 6\n001 7 8\n"), FileError, "row labels");
  CHECK_ERROR(load_csv("a, b\n001,5,6\n002,7,8\n"), FileError, "names 2 columns");
}

TEST_CASE("row labels that are quoted or padded with zeros are left out") {
  for (const char* content : {"a b\n001 5 6\n002 7 8\n", "\"a\" \"b\"\n\"3\" 5 6\n\"7\" 7 8\n"}) {
    CAPTURE(std::string(content));
    const Matrix<double> A = load_csv(content);
    CHECK(A.cols() == 2);
    CHECK(listed(A) == std::vector<double>{5, 6, 7, 8});
  }
}

TEST_CASE("every element type and rank") {
  CHECK(load_csv<Scalar<cfloat>>("(3+-4j)").value() == cfloat(3, -4));
  CHECK(listed(load_csv<Vector<cfloat>>("1+2j\n (1e-1-2.5e+1j)\n-3i\n4")) ==
        std::vector<cfloat>{{1, 2}, {0.1F, -25}, {0, -3}, 4});
  CHECK(listed(load_csv<Vector<Index>>("9007199254740993,3.0e+00")) ==
        std::vector<Index>{9007199254740993, 3});
  CHECK(listed(load_csv<RowVector<bool>>("done\nTRUE\nFalse\n1")) ==
        std::vector<bool>{true, false, true});
  CHECK(load_csv<Scalar<float16>>("0.25").value() == 0.25F);
  CHECK(std::isnan(load_csv("NaN,-inf").at(0, 0)));
  const auto S = load_csv<Sparse<float>>("0,2,0\n3,0,0");
  CHECK(S.nonzeros() == 2);
  CHECK(listed(S) == std::vector<float>{0, 2, 0, 3, 0, 0});
}

TEST_CASE("a run of digits is rounded once, however long it is") {
  CHECK(listed(load_csv("999999999999999999,9999999999999999999,18446744073709551617")) ==
        std::vector<double>{1e18, 1e19, 0x1p64});
  // Through double, 2^59 + 2^35 + 1 would round down.
  CHECK(load_csv<Scalar<float>>("576460786663161857").value() == 0x1.000002p59F);
  CHECK_ERROR(load_csv<Matrix<Index>>("9223372036854775808"), FileError, "out of range");
}

TEST_CASE("a declared separator parts cells even where it could be part of a number") {
  CHECK_ERROR(load_csv("sep=e\n1\n2e3\n"), FileError, ":3:", "ragged");
}

TEST_CASE("what is ambiguous is refused with its line and cause") {
  for (const auto& [content, line, cause] : std::vector<std::array<const char*, 3>>{
           {"", ":1:", "empty"},
           {"a,b\n", ":1:", "no row of numbers"},
           {"mass\n1,5\n-2,25\n", ":1:", "decimals or thousands"},
           {"people\n1,234,567\n", ":1:", "decimals or thousands"},
           {"a b\n1 1.5 2\n2 3 4\n", ":1:", "row labels"},
           {"a b\n3 1.5 2\n7 3 4\n", ":1:", "row labels"},
           {"Age income\n1 1.5 2\n2 3 4\n", ":1:", "row labels"},
           {"a,b\n<NA>,####\n3,4\n", ":2:", "\"####\""},
           {"1,NA\nno,data\n3,4\n", ":2:", "\"no\""},
           {",2020,2021\n0,5,6\n1,7,8\n", ":1:", "names of columns"},
           {",A,A\n,x,y\nid,,\n0,1,2\n", ":3:", "several levels"},
           {",A,A\n,0,1\n0,1,2\n", ":2:", "several levels"},
           {",,a\n0,1,5\n", ":2:", "several levels"},
           {"a,b\nx,NA\n1,2\n", ":2:", "\"x\" is not a number"},
           {"1,2\n3\n", ":2:", "ragged"},
           {"1,2,3\n,\n4,5,6\n", ":2:", "ragged"},
           {"150,4,red,green\n1,2,3,4\n", ":1:", "Csv{.skip_rows = 1}"},
           {"day,x\n2024-01-02,5\n", ":2:", "leave out column 1"},
           {"1,2\n3,red\n", ":2:", "leave out column 2"},
           {"1,2\n\n3,4,5\n", ":3:", "ragged"},
           {"1\n2,5\n", ":2:", "ragged"},
           {"1,2,3,4,5,6,7,8,9\n1,2,3", ":2:", "ragged"},
           {"1,2\n3,4 5\n", ":2:", "\"4 5\" is not a number"},
           {"1,2\n3,\"4\n", ":2:", "is not a number"},
           {"1,2\r3,4\r\r\n5,x", ":4:", "\"x\" is not a number"},
           {"1,2\n3,x\n", ":2:", "\"x\" is not a number"},
           {"1,x\n3,4\n", ":1:", "\"x\" is not a number"},
           {"5%\n3\n", ":1:", "\"5%\""},
           {"a,b\n5 kg\n3,4\n", ":2:", "\"5 kg\""},
           {"name,age\nAda,36\nAlan,41\n", ":2:", "\"Ada\""},
           {"1,5;2\n3.5;4\n", ":2:", "decimal mark"},
           {"1;2\n3.5;4\n5,5;6\n", ":3:", "decimal mark"},
           {"1.234;2\n3;4.500\n", ":1:", "thousands"},
           {"1,\"1,234\"\n", ":1:", "thousands"},
           {"1,2\n3,\"1,234.5\"\n", ":2:", "thousands"},
           {"1,(2)\n", ":1:", "\"(2)\" is not a number"},
           {"1,2+3j\n", ":1:", "std::complex"},
           {"1,1e999\n", ":1:", "out of range"},
       }) {
    CHECK_ERROR(load_csv(content), FileError, std::string("t.csv") + line, cause);
  }
  for (const char* fraction : {"1.5", "1e-400", "1.00000000000000000001"}) {
    CHECK_ERROR(load_csv<Matrix<Index>>(fraction), FileError, "whole number");
  }
  CHECK_ERROR(load_csv<Matrix<float16>>("1,1e5\n3,4"), FileError, "row 1 and column 2", "range");
  CHECK_ERROR(load_csv<Batch<float>>("1"), FileError, "only a .npy");
}

}  // TEST_SUITE("csv")
