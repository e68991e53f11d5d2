// NumPy files, built byte by byte from the format's description.
#include "support/files.hpp"

using namespace lazuli;
using namespace support;
using namespace std::string_literals;

TEST_SUITE("npy") {

namespace {

using Doubles = std::vector<double>;

template <class N>
std::string bytes_of(const std::vector<N>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(N)};
}

std::string file(const std::string& dictionary, const std::string& data, char version = 1) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(dictionary.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + dictionary + data;
}

std::string npy(const std::string& dtype, const std::string& shape, const std::string& data,
                const std::string& is_fortran = "False", char version = 1) {
  return file("{'descr': '" + dtype + "', 'fortran_order': " + is_fortran + ", 'shape': (" + shape +
                  "), }  \n",
              data, version);
}

template <class A = Matrix<double>>
A load_npy(const std::string& content) {
  return load_bytes<A>(content, "a.npy");
}

}  // namespace

TEST_CASE("every version, and both orders") {
  const std::string six = bytes_of(Doubles{1, 2, 3, 4, 5, 6});
  for (const char version : {'\1', '\2', '\3'}) {
    CHECK(listed(load_npy(npy("<f8", "2, 3", six, "False", version))) == Doubles{1, 2, 3, 4, 5, 6});
    CHECK(listed(load_npy(npy("<f8", "2, 3", six, "True", version))) == Doubles{1, 3, 5, 2, 4, 6});
  }
  CHECK(load_npy(npy("<f8", "6,", six)).rows() == 6);
  CHECK(load_npy(file(R"({"shape":(3L,2L),"fortran_order":False,"descr":"=f8"})", six)).at(2, 0) ==
        5);
  CHECK(load_npy(npy("<f8", "0, 3", "")).cols() == 3);
  CHECK(load_npy<Scalar<double>>(npy("<f8", "", six.substr(40))).value() == 6);
  const std::string twelve = six + bytes_of(Doubles{7, 8, 9, 10, 11, 12});
  CHECK(listed(load_npy<Batch<double>>(npy("<f8", "2, 2, 3", twelve))[1]) ==
        Doubles{7, 8, 9, 10, 11, 12});
  CHECK(listed(load_npy<Batch<double>>(npy("<f8", "2, 2, 3", twelve, "True"))[1]) ==
        Doubles{2, 6, 10, 4, 8, 12});
}

TEST_CASE("every kind of number, in both byte orders") {
  for (const auto& [dtype, data, value] :
       std::vector<std::tuple<std::string, std::string, cdouble>>{
           {"|b1", "\1", 1},
           {"|i1", "\xFE", -2},
           {"|u1", "\xFE", 254},
           {">i2", "\xFF\xFE", -2},
           {"<u2", "\1\2", 513},
           {">i4", "\0\0\1\2"s, 258},
           {"<u8", "\0\0\0\0\0\0\0\x80"s, 0x1p63},
           {">f2", "\x3E\0"s, 1.5},
           {">f4", "\xBF\xC0\0\0"s, -1.5},
           {">c8", "\x3F\x80\0\0\x40\0\0\0"s, {1, 2}},
           {"<c16", bytes_of(Doubles{3, 4}), {3, 4}}}) {
    CAPTURE(dtype);
    CHECK(listed(load_npy<Vector<cdouble>>(npy(dtype, "2,", data + data))) ==
          std::vector{value, value});
  }
  CHECK(load_npy<Vector<Index>>(npy("<f8", "1,", bytes_of(Doubles{-7}))).at(0) == -7);
  // It is converted in several pieces.
  std::vector<int> many(40000);
  many.back() = 5;
  CHECK(load_npy<Vector<cfloat>>(npy("<i4", "40000,", bytes_of(many))).at(39999) == cfloat(5));
}

TEST_CASE("a number that its element cannot hold is refused") {
  const std::string file = npy("<f8", "3,", bytes_of(Doubles{1, 2.5, 1e300}));
  CHECK_ERROR(load_npy<Vector<float>>(file), FileError, "element 2", "out of range");
  CHECK_ERROR(load_npy<Vector<Index>>(file), FileError, "element 1", "whole number");
  CHECK_ERROR(load_npy<Vector<bool>>(npy("|b1", "1,", "\2")), FileError, "neither 0 nor 1");
  CHECK_ERROR(load_npy<Vector<Index>>(npy("<u8", "1,", std::string(8, '\xFF'))), FileError,
              "Index");
  CHECK_ERROR(load_npy(npy("<c8", "0,", "")), FileError, "std::complex");
}

TEST_CASE("a bad file is refused with its cause, before allocating") {
  CHECK_ERROR(load_npy(""), FileError, "a.npy", "not a NumPy file");
  CHECK_ERROR(load_npy("PK\3\4"), FileError, ".npz");
  CHECK_ERROR(load_npy(npy("<f8", "0,", "", "False", 4)), FileError, "version 4");
  CHECK_ERROR(load_npy("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s), FileError, "4294967295 bytes");
  CHECK_ERROR(load_npy(npy("|O", "0,", "")), FileError, "dtype", "|O");
  CHECK_ERROR(load_npy(file("{'descr': [('a', '<f8')]}", "")), FileError, "structured");
  CHECK_ERROR(load_npy(file("{'descr': '<f8'}", "")), FileError, "shape");
  CHECK_ERROR(load_npy(npy("<f8", "-1,", "")), FileError, "needs a size");
  CHECK_ERROR(load_npy(npy("<f8", "1, 1, 0", "")), FileError, "3 axes", "Batch");
  CHECK_ERROR(load_npy(npy("|u1", "2,", "abc")), FileError, "3 bytes follow");
  CHECK_ERROR(load_npy(npy("<f8", "40000, 40000", "abc")), FileError, "40000×40000", "3 bytes");
  CHECK_ERROR(load_npy(npy("<f8", "4294967296, 4294967296", "")), FileError, "promises");
}

}  // TEST_SUITE("npy")
