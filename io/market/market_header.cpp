#include <lazuli/io/market/market_header.hpp>

#include <lazuli/core/text.hpp>

#include <algorithm>
#include <initializer_list>

namespace lazuli::detail::market {
namespace {

template <class Choice>
Choice choose(const TextFile& file, std::size_t position,
              std::initializer_list<std::pair<std::string_view, Choice>> choices) {
  std::string known;
  for (const auto& [keyword, choice] : choices) {
    if (is_keyword(file.words()[position], keyword)) {
      return choice;
    }
    known += text(known.empty() ? "" : ", ", keyword);
  }
  file.fail(
      text("the banner has ", excerpt(file.words()[position]), " where it needs one of: ", known));
}

Header read_banner(TextFile& file) {
  const auto& words = file.words();
  while (words.empty()) {
    if (!file.next_line()) {
      file.fail("the file is empty");
    }
    file.split_line();
  }
  constexpr const char* model = "\"%%MatrixMarket matrix coordinate real general\"";
  if (!is_keyword(words[0], "%%MatrixMarket") && !is_keyword(words[0], "%MatrixMarket")) {
    file.fail(
        text("the file starts with ", excerpt(words[0]), ", not with a banner such as ", model));
  }
  if (words.size() != 5) {
    file.fail(text("the banner has ", words.size(), " words, and needs five, as in ", model));
  }
  if (!is_keyword(words[1], "matrix")) {
    file.fail(text("the banner has ", excerpt(words[1]), " where it needs \"matrix\""));
  }
  const Header header{
      choose<Format>(file, 2, {{"array", Format::array}, {"coordinate", Format::coordinate}}),
      choose<Field>(file, 3,
                    {{"real", Field::real},
                     {"double", Field::real},
                     {"integer", Field::real},
                     {"unsigned-integer", Field::real},
                     {"complex", Field::complex},
                     {"pattern", Field::pattern}}),
      choose<Symmetry>(file, 4,
                       {{"general", Symmetry::general},
                        {"symmetric", Symmetry::symmetric},
                        {"skew-symmetric", Symmetry::skew},
                        {"hermitian", Symmetry::hermitian}})};
  if (header.format == Format::array && header.field == Field::pattern) {
    file.fail("a pattern needs the coordinate format");
  }
  return header;
}

Index stored_in_array(const Header& header) {
  switch (header.symmetry) {
    case Symmetry::general:
      return header.shape.size();
    case Symmetry::skew:
      return packed_size(header.shape.rows) - header.shape.rows;
    case Symmetry::symmetric:
    case Symmetry::hermitian:
      break;
  }
  return packed_size(header.shape.rows);
}

}  // namespace

bool is_record(TextFile& file, std::size_t count, const char* what) {
  file.split_line();
  const auto& words = file.words();
  const auto found = static_cast<std::size_t>(
      std::ranges::find_if(words, [](auto word) { return word.starts_with('%'); }) - words.begin());
  if (found != count && found != 0) {
    file.fail(text(what, " needs ", count, " numbers separated by spaces, and this line has ",
                   found, ", starting with ", excerpt(words[0])));
  }
  return found != 0;
}

bool next_record(TextFile& file, std::size_t count, const char* what) {
  while (file.next_line()) {
    if (is_record(file, count, what)) {
      return true;
    }
  }
  return false;
}

Header read_header(TextFile& file, ElementType type) {
  Header header = read_banner(file);
  const bool is_array = header.format == Format::array;
  if (!next_record(file, is_array ? 2 : 3, "the size line")) {
    file.fail("the file ends before its size line");
  }
  const auto size = [&](std::size_t position) {
    const auto value = file.number<Index>(file.words()[position]);
    if (value < 0) {
      file.fail(text("a size cannot be negative: ", value));
    }
    return value;
  };
  header.shape = {size(0), size(1)};
  if (header.symmetry != Symmetry::general && header.shape.rows != header.shape.cols) {
    file.fail(
        text("a ", header.shape, " matrix cannot have the symmetry that the banner declares"));
  }
  if (is_array &&
      static_cast<double>(header.shape.rows) * static_cast<double>(header.shape.cols) > 0x1p56) {
    file.fail(text("a dense ", header.shape, " matrix does not fit in memory"));
  }
  header.entries = is_array ? stored_in_array(header) : size(2);
  // A number takes a digit and a separator, but for the last.
  const Index bytes_left = std::ssize(file.rest());
  if (header.entries > bytes_left ||
      header.entries * static_cast<Index>(2 * header.words_per_entry()) > bytes_left + 1) {
    file.fail(text("the header promises ", header.entries, " entries, but only ", bytes_left,
                   " bytes follow it"));
  }
  if (header.field == Field::complex && !is_complex(type)) {
    file.fail("the matrix is complex; load it with std::complex elements");
  }
  return header;
}

}  // namespace lazuli::detail::market
