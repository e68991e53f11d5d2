#include <lazuli/io/matrix_market.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>
#include <initializer_list>

namespace lazuli::detail {
namespace {

enum class Format : std::uint8_t { array, coordinate };
enum class Field : std::uint8_t { real, complex, pattern };
enum class Mirroring : std::uint8_t { general, symmetric, skew, hermitian };

struct Header {
  Format format;
  Field field;
  Mirroring symmetry;
  Shape shape = {};
  Index entries = 0;

  [[nodiscard]] std::size_t words_per_entry() const {
    const std::size_t indices = format == Format::coordinate ? 2 : 0;
    if (field == Field::pattern) {
      return indices;
    }
    return indices + (field == Field::complex ? 2 : 1);
  }
};

bool is_keyword(std::string_view word, std::string_view keyword) {
  return boost::iequals(word, keyword, std::locale::classic());
}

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
  if (!file.next_line()) {
    file.fail("the file is empty");
  }
  const auto& words = file.words();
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
      choose<Mirroring>(file, 4,
                        {{"general", Mirroring::general},
                         {"symmetric", Mirroring::symmetric},
                         {"skew-symmetric", Mirroring::skew},
                         {"hermitian", Mirroring::hermitian}})};
  if (header.format == Format::array && header.field == Field::pattern) {
    file.fail("a pattern needs the coordinate format");
  }
  return header;
}

// Moves past comments to a line of `count` words. False at the end of the file.
bool next_record(TextFile& file, std::size_t count, const char* what) {
  while (file.next_line()) {
    const auto& words = file.words();
    const auto found = static_cast<std::size_t>(
        std::ranges::find_if(words, [](auto word) { return word.starts_with('%'); }) -
        words.begin());
    if (found == count) {
      return true;
    }
    if (found != 0) {
      file.fail(text(what, " needs ", count, " numbers separated by spaces, and this line has ",
                     found, ", starting with ", excerpt(words[0])));
    }
  }
  return false;
}

Index stored_in_array(const Header& header) {
  switch (header.symmetry) {
    case Mirroring::general:
      return header.shape.size();
    case Mirroring::skew:
      return packed_size(header.shape.rows) - header.shape.rows;
    default:
      return packed_size(header.shape.rows);
  }
}

Header read_header(TextFile& file) {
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
  if (header.symmetry != Mirroring::general && header.shape.rows != header.shape.cols) {
    file.fail(
        text("a ", header.shape, " matrix cannot have the symmetry that the banner declares"));
  }
  if (static_cast<double>(header.shape.rows) * static_cast<double>(header.shape.cols) > 0x1p56) {
    file.fail(text("a dense ", header.shape, " matrix does not fit in memory"));
  }
  header.entries = is_array ? stored_in_array(header) : size(2);
  // A number takes a digit and a separator, but for the last.
  if (header.entries > file.bytes_left() ||
      header.entries * static_cast<Index>(2 * header.words_per_entry()) > file.bytes_left() + 1) {
    file.fail(text("the header promises ", header.entries, " entries, but only ", file.bytes_left(),
                   " bytes follow it"));
  }
  return header;
}

template <Element T>
class EntryReader {
 public:
  EntryReader(TextFile& file, const Header& header, T* elements)
      : file_(file), header_(header), elements_(elements) {}

  void read_all() {
    if (header_.format == Format::array) {
      read_array();
    } else {
      read_coordinates();
    }
    if (next_record(file_, header_.words_per_entry(), "an entry")) {
      file_.fail(text("the header promises ", header_.entries, " entries, but there are more"));
    }
  }

 private:
  T& at(Index i, Index j) { return elements_[i + j * header_.shape.rows]; }

  void next_entry() {
    if (!next_record(file_, header_.words_per_entry(), "an entry")) {
      file_.fail(
          text("the file ends after ", entries_read_, " of its ", header_.entries, " entries"));
    }
    ++entries_read_;
  }

  [[nodiscard]] T value(std::size_t position) const {
    const auto part = [&](std::size_t k) { return file_.number<Real<T>>(file_.words()[k]); };
    if (header_.field == Field::pattern) {
      return 1;
    }
    return narrow<T>({part(position), header_.field == Field::complex ? part(position + 1) : 0});
  }

  [[nodiscard]] Index index(std::size_t position, Index limit) const {
    const auto value = file_.number<Index>(file_.words()[position]);
    if (value < 1 || value > limit) {
      file_.fail(text(position == 0 ? "row " : "column ", value, " is outside a ", header_.shape,
                      " matrix, whose indices start at 1"));
    }
    return value - 1;
  }

  void read_array() {
    const Index below = header_.symmetry == Mirroring::skew ? 1 : 0;
    for (Index j = 0; entries_read_ < header_.entries; ++j) {
      const Index top = header_.symmetry == Mirroring::general ? 0 : j + below;
      for (Index i = top; i < header_.shape.rows; ++i) {
        next_entry();
        put(i, j, value(0));
      }
    }
  }

  void read_coordinates() {
    // A symmetric file may list either of (i, j) and (j, i). With both, it is unclear whether they
    // are two terms or one element written twice.
    const bool mirrors = header_.symmetry != Mirroring::general;
    std::vector<bool> listed(mirrors ? static_cast<std::size_t>(header_.shape.size()) : 0);
    const auto position = [&](Index i, Index j) {
      return static_cast<std::size_t>(i + j * header_.shape.rows);
    };
    while (entries_read_ < header_.entries) {
      next_entry();
      const Index i = index(0, header_.shape.rows);
      const Index j = index(1, header_.shape.cols);
      if (mirrors && i != j) {
        if (listed[position(j, i)]) {
          file_.fail(text("both (", i + 1, ", ", j + 1, ") and its mirror image are listed; list ",
                          "one triangle, or declare the matrix general"));
        }
        listed[position(i, j)] = true;
      }
      const bool adds = at(i, j) != T{} && header_.field != Field::pattern;
      put(i, j, adds ? at(i, j) + value(2) : value(2));
    }
  }

  void put(Index i, Index j, T element) {
    const Mirroring symmetry = header_.symmetry;
    if (i == j && symmetry == Mirroring::skew && element != T{}) {
      file_.fail("the diagonal of a skew-symmetric matrix must be 0");
    }
    if (i == j && symmetry == Mirroring::hermitian && std::imag(element) != 0) {
      file_.fail("the diagonal of a Hermitian matrix must be real");
    }
    if (symmetry == Mirroring::hermitian) {
      at(j, i) = narrow<T>(std::conj(element));
    } else if (symmetry != Mirroring::general) {
      at(j, i) = symmetry == Mirroring::skew ? -element : element;
    }
    at(i, j) = element;
  }

  TextFile& file_;
  const Header& header_;
  T* elements_;
  Index entries_read_ = 0;
};

Region zeros_for(const Header& header, ElementType type, const TextFile& file) {
  try {
    return Region::zeros(header.shape, type, col_major, Device::cpu());
  } catch (const OutOfMemory&) {
    file.fail(text("a dense ", header.shape, " matrix does not fit in memory"));
  }
}

}  // namespace

Region read_matrix_market(TextFile& file, ElementType type) {
  const Header header = read_header(file);
  if (header.field == Field::complex && !is_complex(type)) {
    file.fail("the matrix is complex; load it with std::complex elements");
  }
  Region matrix = zeros_for(header, type, file);
  with_blas_type(type, [&]<class T>(T /*zero*/) {
    EntryReader<T>(file, header, reinterpret_cast<T*>(matrix.first())).read_all();
  });
  return matrix;
}

}  // namespace lazuli::detail
