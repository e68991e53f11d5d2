#include <lazuli/io/text_file.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>

namespace lazuli::detail {

void split_at_blanks(std::string_view line, Words& words) {
  const auto blank = [](char c) { return is_blank(c); };
  words.clear();
  const auto* word = std::ranges::find_if_not(line, blank);
  while (word != line.end()) {
    const auto* const word_end = std::find_if(word, line.end(), blank);
    words.emplace_back(word, word_end);
    word = std::find_if_not(word_end, line.end(), blank);
  }
}

TextFile::TextFile(InputFile& file)
    : name_(file.path().string()),
      content_(file.room_for({file.bytes_left(), 1}, ElementType::boolean)),
      rest_(reinterpret_cast<const char*>(content_.first()), file.bytes_left()) {
  file.read(content_.first(), file.bytes_left());
  if (rest_.starts_with("\xFF\xFE") || rest_.starts_with("\xFE\xFF")) {
    fail("the text is UTF-16; save it as UTF-8 or ASCII");
  }
  if (const std::string_view mark = "\xEF\xBB\xBF"; rest_.starts_with(mark)) {
    rest_.remove_prefix(mark.size());
  }
}

bool TextFile::next_line_or_blank() {
  if (rest_.empty()) {
    return false;
  }
  ++line_number_;
  line_ = {rest_.begin(),
           std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; })};
  rest_.remove_prefix(line_.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
  return true;
}

bool TextFile::next_line() {
  while (next_line_or_blank()) {
    if (!std::ranges::all_of(line_, is_blank)) {
      return true;
    }
  }
  return false;
}

bool TextFile::next_words() {
  const bool has_line = next_line();
  split_at_blanks(has_line ? line_ : "", words_);
  return has_line;
}

std::string TextFile::why_not_a_number(std::string_view word, ElementType type, std::errc error) {
  if (error == std::errc::result_out_of_range) {
    return text(excerpt(word), " is out of range",
                real_type(type) == ElementType::float32 ? " for float" : "");
  }
  if (Number other; parse_number(word, other) == std::errc{}) {
    return text(excerpt(word), is_integer(type)
                                   ? " is not a whole number that an Index holds exactly"
                                   : " is complex; load it with std::complex elements");
  }
  const bool has_comma = word.find(',') != std::string_view::npos;
  return text(excerpt(word), " is not a number",
              has_comma ? "; write decimals with a point, and no thousands separators" : "");
}

void TextFile::fail_at(Index line, const std::string& cause) const {
  throw FileError(text(name_, ':', std::max<Index>(line, 1), ": ", cause));
}

}  // namespace lazuli::detail
