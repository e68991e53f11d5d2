#include <lazuli/io/numpy/npy_header.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/numerals.hpp>

#include <algorithm>
#include <set>

namespace lazuli::detail::npy {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

std::string read_dictionary(InputFile& file) {
  std::string start(std::min<Index>(file.bytes_left(), std::ssize(magic) + 2), '\0');
  file.read(start.data(), std::ssize(start));
  if (!start.starts_with(magic) || start.size() < magic.size() + 2) {
    file.fail(start.starts_with("PK")
                  ? "it is an archive, so its name has to end in .npz"
                  : text("it starts with ", excerpt(start), ", so it is not a NumPy file"));
  }
  const int version = static_cast<unsigned char>(start[magic.size()]);
  if (version < 1 || version > 3) {
    file.fail(text("its format is version ", version, ", and versions 1 to 3 are known"));
  }
  std::array<unsigned char, 4> digits{};
  file.read(digits.data(), version == 1 ? 2 : 4);
  const Index length = digits[0] + 256 * (digits[1] + 256 * (digits[2] + Index{256} * digits[3]));
  if (constexpr Index longest = 1 << 20; length > std::min(file.bytes_left(), longest)) {
    file.fail(text("its header claims ", length, " bytes, which is past ",
                   length > longest ? "the limit of 1 MiB" : "the end of the file"));
  }
  std::string dictionary(length, '\0');
  file.read(dictionary.data(), length);
  return dictionary;
}

class DictionaryParser {
 public:
  DictionaryParser(std::string_view dictionary, const InputFile& file)
      : rest_(dictionary), file_(file) {}

  Header parse() && {
    std::set<std::string_view> keys;
    expect("{");
    while (!take("}")) {
      const std::string_view key = *keys.insert(string()).first;
      expect(":");
      value_of(key);
      take(",");
    }
    if (keys.size() != 3) {
      file_.fail("its header needs descr, fortran_order and shape");
    }
    return header_;
  }

 private:
  void value_of(std::string_view key) {
    if (key == "descr") {
      if (take("[")) {
        file_.fail("it has a structured dtype, which is not a matrix; save its fields one by one");
      }
      describe(string());
    } else if (key == "fortran_order") {
      header_.order = take("True") ? col_major : row_major;
      expect(header_.order == col_major ? "" : "False");
    } else if (key == "shape") {
      header_.sizes.clear();
      expect("(");
      while (!take(")")) {
        header_.sizes.push_back(size());
        take("L");  // from Python 2
        take(",");
      }
    } else {
      file_.fail(text("its header has the unknown key ", excerpt(key)));
    }
  }

  void describe(std::string_view dtype) {
    using enum Storable::Kind;
    const std::string_view code = dtype.substr(dtype.find_first_of("<>|=") == 0 ? 1 : 0);
    constexpr std::array known{"f2", "f4", "f8", "c8", "c16", "i1", "i2",
                               "i4", "i8", "u1", "u2", "u4",  "u8", "b1"};
    Index bytes = 0;
    if (std::ranges::count(known, code) == 0 ||
        parse_number(code.substr(1), bytes) != std::errc{}) {
      file_.fail(text("its dtype is ", excerpt(dtype),
                      ", and only floats, integers and complex numbers of up to 64 bits a part, "
                      "and bool, can be loaded"));
    }
    header_.parts = code[0] == 'c' ? 2 : 1;
    const Storable::Kind integer = code[0] == 'i' ? signed_integer : unsigned_integer;
    header_.number = {code[0] == 'f' || code[0] == 'c' ? floating : integer, bytes / header_.parts};
    const std::endian unless_big = dtype[0] == '<' ? std::endian::little : std::endian::native;
    header_.byte_order = dtype[0] == '>' ? std::endian::big : unless_big;
  }

  Index size() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    Index value = 0;
    if (parse_number(digits, value) != std::errc{}) {
      file_.fail(text("its header has ", excerpt(rest_), " where it needs a size below 2^63"));
    }
    rest_.remove_prefix(digits.size());
    return value;
  }

  std::string_view string() {
    const std::string_view quote = take("\"") ? "\"" : "'";
    expect(quote == "'" ? quote : "");
    const std::string_view content = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(content.size());
    expect(quote);
    return content;
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const bool is_next = rest_.starts_with(token);
    rest_.remove_prefix(is_next ? token.size() : 0);
    return is_next;
  }

  void expect(std::string_view token) {
    if (!take(token)) {
      file_.fail(text("its header has ", excerpt(rest_), " where it needs ", token));
    }
  }

  std::string_view rest_;
  const InputFile& file_;
  Header header_{};
};

}  // namespace

Header read_header(InputFile& file) {
  const std::string dictionary = read_dictionary(file);
  return DictionaryParser(dictionary, file).parse();
}

std::string dtype_of(char kind, Index bytes) {
  return text(std::endian::native == std::endian::little ? '<' : '>', kind, bytes);
}

std::string dtype_of(ElementType type) {
  const char floating = is_complex(type) ? 'c' : 'f';
  const char integer = type == ElementType::index ? 'i' : 'b';
  return dtype_of(is_integer(type) ? integer : floating, size_of(type));
}

std::string header_for(const Region& array, Rank rank) {
  const auto [rows, cols, count] = array.shape();
  std::vector<Index> sizes{rows, cols};
  if (rank == Rank::batch) {
    sizes.insert(sizes.begin(), count);
  } else if (rank == Rank::column || rank == Rank::scalar) {
    sizes.resize(rank == Rank::column ? 1 : 0);
  }
  return header_for(dtype_of(array.type()), array.layout(), sizes);
}

std::string header_for(const std::string& dtype, Layout order, const std::vector<Index>& sizes) {
  std::string dictionary =
      text("{'descr': '", dtype, "', 'fortran_order': ", order == col_major ? "True" : "False",
           ", 'shape': (");
  for (const Index size : sizes) {
    dictionary += text(size, ", ");
  }
  dictionary += ")}";
  // The elements start on a multiple of 64 bytes.
  dictionary.append(63 - (magic.size() + 4 + dictionary.size()) % 64, ' ');
  dictionary += '\n';
  return text(magic, '\1', '\0', static_cast<char>(dictionary.size() % 256),
              static_cast<char>(dictionary.size() / 256), dictionary);
}

}  // namespace lazuli::detail::npy
