#include <lazuli/io/formats.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/csv/csv_cells.hpp>
#include <lazuli/io/csv/csv_heading.hpp>

#include <algorithm>
#include <limits>
#include <optional>
#include <span>
#include <utility>

namespace lazuli::detail {
namespace csv {
namespace {

// A file has one decimal mark. Where it is not the usual one for the separator, some number has to
// show that it does not part thousands.
class DecimalMark {
 public:
  DecimalMark(const TextFile& file, char separator) : file_(file), separator_(separator) {}

  // The result lasts until the next call.
  std::string_view with_point(std::string_view cell) {
    const auto* mark = std::ranges::find_if(cell, [](char c) { return c == '.' || c == ','; });
    if (mark == cell.end()) {
      return cell;
    }
    if (mark_ == 0) {
      mark_ = *mark;
      first_ = cell;
      first_line_ = file_.line_number();
    } else if (*mark != mark_) {
      file_.fail(text(excerpt(cell), " and ", excerpt(first_), " on line ", first_line_,
                      " differ in their decimal mark; use one, and no thousands separators"));
    }
    is_certain_ = is_certain_ || mark_ == (separator_ == ';' ? ',' : '.') ||
                  !may_part_thousands({cell.begin(), mark}, {mark + 1, cell.end()});
    return mark_ == '.' ? cell : pointed(cell);
  }

  // The same for a whole line, if none of its cells can change what is known of the mark.
  std::optional<std::string_view> line_with_points(std::string_view line) {
    if (mark_ == '.' && is_certain_) {
      return line;
    }
    if (line.find('.') != nowhere) {
      return std::nullopt;
    }
    if (mark_ == ',' && is_certain_ && separator_ != ',') {
      return pointed(line);
    }
    return line;
  }

  void check_certain() const {
    if (mark_ != 0 && !is_certain_) {
      file_.fail_at(first_line_,
                    text("in ", excerpt(first_), " and every number like it, the mark may part ",
                         "either decimals or thousands; save with commas between cells, decimal ",
                         "points and no thousands separators"));
    }
  }

 private:
  static bool may_part_thousands(std::string_view before, std::string_view after) {
    before.remove_prefix(before.starts_with('-') || before.starts_with('+') ? 1 : 0);
    return !before.empty() && before.size() <= 3 && before.front() != '0' && after.size() == 3 &&
           after.find_first_not_of("0123456789") == nowhere;
  }

  std::string_view pointed(std::string_view numbers) {
    pointed_.resize(numbers.size());
    std::ranges::replace_copy(numbers, pointed_.begin(), ',', '.');
    return pointed_;
  }

  const TextFile& file_;
  char separator_;
  char mark_ = 0;
  bool is_certain_ = false;
  std::string_view first_;
  Index first_line_ = 0;
  std::string pointed_;
};

template <Element T>
bool read_plain_row(std::string_view numbers, char separator, std::span<T> row) {
  // After "sep=", the separator may be a character that numbers have.
  if (std::string_view(",;\t |").find(separator) == nowhere) {
    return false;
  }
  PlainLine line(numbers);
  for (T& element : row) {
    while (line.skip(' ')) {
    }
    const bool is_quoted = line.skip('"');
    if (!line.take(element) || (is_quoted && !line.skip('"')) ||
        !(line.skip(separator) || line.is_over())) {
      return false;
    }
  }
  return line.is_over();
}

class RowReader {
 public:
  RowReader(TextFile& file, Heading heading)
      : file_(file),
        separator_(heading.separator),
        width_(heading.width),
        columns_(std::move(heading.columns)),
        doubt_(std::move(heading.doubt)),
        first_line_(file.line_number()),
        mark_(file, separator_) {}

  // A cell takes at least its separator, and a row a line.
  [[nodiscard]] Shape largest_shape() const {
    return {1 + std::min(file_.lines_left(), (std::ssize(file_.rest()) + 1) / width_),
            std::ssize(columns_)};
  }

  template <Element T>
  Shape read_all(T* elements) {
    std::vector<T> all_cells(width_);
    for (bool has_line = true; has_line; has_line = file_.next_line()) {
      T* const row = elements + rows_ * std::ssize(columns_);
      if (read_plain(std::span(all_cells))) {
        count_row();
        std::ranges::transform(columns_, row, [&](Index column) { return all_cells[column]; });
      } else if (split_row()) {
        count_row();
        read_cells(row);
      }
    }
    mark_.check_certain();
    if (!doubt_.finds_row_labels(file_)) {
      return {rows_, std::ssize(columns_)};
    }
    for (Index i = 0; i < rows_; ++i) {
      std::copy(elements + i * width_ + 1, elements + (i + 1) * width_,
                elements + i * (width_ - 1));
    }
    return {rows_, width_ - 1};
  }

 private:
  // In one column, a blank line may be a missing number, unless every row is followed by as many.
  void count_row() {
    if (width_ == 1 && rows_ > 1 && blank_lines_ != usual_blank_lines_) {
      file_.fail_at(last_blank_line_,
                    "a blank line among the numbers of one column may be a missing number; write "
                    "nan for one, or delete the line");
    }
    usual_blank_lines_ = std::exchange(blank_lines_, 0);
    ++rows_;
  }

  template <Element T>
  bool read_plain(std::span<T> cells) {
    const auto line = doubt_.is_ruled_out() ? mark_.line_with_points(file_.line()) : std::nullopt;
    return line && read_plain_row(*line, separator_, cells);
  }

  // Spreadsheets leave rows of empty cells at the end.
  bool is_left_over() {
    if (!last_row_) {
      last_row_ = survey(file_, separator_).last_row;
    }
    return file_.line().find('"') == nowhere && file_.line_number() > *last_row_;
  }

  // False if the line is no row.
  bool split_row() {
    if (is_comment(file_.line())) {
      return false;
    }
    join_quoted_lines(file_);
    const Index count = split(file_.line(), separator_, cells_);
    if (cells_.empty() && (!is_row(file_.line(), separator_) || is_left_over())) {
      ++blank_lines_;
      last_blank_line_ = file_.line_number();
      return false;
    }
    if (count < width_ || std::ssize(cells_) > width_) {
      file_.fail(text("this row has ", count < width_ ? count : std::ssize(cells_),
                      " cells and that on line ", first_line_, " has ", width_,
                      ", so one of them is ragged"));
    }
    cells_.resize(width_);
    return true;
  }

  template <Element T>
  void read_cells(T* row) {
    doubt_.weigh(file_.line(), cells_);
    for (const Index column : columns_) {
      *row++ = is_missing(cells_[column]) ? missing_number<T>(column) : number_in<T>(column);
    }
  }

  template <Element T>
  [[nodiscard]] T missing_number(Index column) const {
    if constexpr (std::same_as<T, Index>) {
      file_.fail(text("the number in cell ", column + 1,
                      " is missing; only floating elements can hold that, as NaN"));
    } else {
      return std::numeric_limits<Real<T>>::quiet_NaN();
    }
  }

  template <Element T>
  T number_in(Index column) {
    const std::string_view cell = cells_[column];
    T number{};
    if (const std::errc error = parse_number(mark_.with_point(cell), number);
        error != std::errc{}) {
      file_.fail(text(TextFile::why_not_a_number(cell, element_type_of<T>, error),
                      is_number(cell) ? "" : "; " + how_to_leave_out(column)));
    }
    return number;
  }

  TextFile& file_;
  char separator_;
  Index width_;
  std::vector<Index> columns_;
  HeaderAmbiguity doubt_;
  Index first_line_;
  DecimalMark mark_;
  Words cells_;
  Index rows_ = 0;
  std::optional<Index> last_row_;  // as a survey finds it
  Index blank_lines_ = 0;          // since the last row
  Index usual_blank_lines_ = 0;
  Index last_blank_line_ = 0;
};

}  // namespace
}  // namespace csv

Region read_csv(InputFile& input, ElementType type, const Csv& options) {
  TextFile file(input);
  csv::RowReader reader(file, csv::skip_heading(file, options));
  const Region room = input.room_for(reader.largest_shape(), text_type(type));
  const Shape shape = with_spelt_type(type, [&]<class T>(T /*zero*/) {
    return reader.read_all(reinterpret_cast<T*>(room.first()));
  });
  return room.seen_as(tight(shape, row_major), row_major);
}

void write_csv(const Region& matrix, char separator, OutputFile& file) {
  std::string lines;
  with_spelt_type(matrix.type(), [&]<class T>(T /*zero*/) {
    const auto* element = reinterpret_cast<const T*>(matrix.first());
    for (Index i = 0; i < matrix.shape().rows; ++i) {
      for (Index left = matrix.shape().cols; left-- > 0;) {
        append_number(lines, *element++);
        lines += left == 0 ? '\n' : separator;
        file.drain(lines);
      }
    }
  });
  file.write(lines);
}

}  // namespace lazuli::detail
