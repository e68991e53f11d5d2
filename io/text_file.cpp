#include <lazuli/io/text_file.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <span>

namespace lazuli::detail {
namespace {

// Word processors and web pages write U+2212. The text is changed in place, and gets shorter.
std::string_view with_plain_minus_signs(std::span<char> bytes) {
  constexpr std::string_view minus = "\u2212";
  const std::string_view all(bytes.data(), bytes.size());
  std::size_t length = std::min(all.find(minus), all.size());
  for (std::size_t at = length; at < all.size(); ++length) {
    const bool is_minus = all.substr(at).starts_with(minus);
    bytes[length] = is_minus ? '-' : all[at];
    at += is_minus ? minus.size() : 1;
  }
  return all.substr(0, length);
}

}  // namespace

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
  // With a line feed ending every line, memchr can find the lines.
  for (auto at = rest_.find('\r'); at != nowhere; at = rest_.find('\r', at + 1)) {
    if (!rest_.substr(at).starts_with("\r\n")) {
      content_.first()[at] = std::byte{'\n'};
    }
  }
  rest_ = with_plain_minus_signs({reinterpret_cast<char*>(content_.first()), rest_.size()});
  if (const std::string_view mark = "\xEF\xBB\xBF"; rest_.starts_with(mark)) {
    rest_.remove_prefix(mark.size());
  }
}

bool TextFile::next_line() {
  if (rest_.empty()) {
    return false;
  }
  ++line_number_;
  line_ = rest_.substr(0, rest_.find('\n'));
  rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
  line_.remove_suffix(line_.ends_with('\r') ? 1 : 0);
  return true;
}

void TextFile::join_next_line() {
  const char* const start = line_.data();
  next_line();
  line_ = {start, line_.data() + line_.size()};
}

Index TextFile::lines_left() const {
  Index lines = rest_.empty() || rest_.ends_with('\n') ? 0 : 1;
  for (auto at = rest_.find('\n'); at != nowhere; at = rest_.find('\n', at + 1)) {
    ++lines;
  }
  return lines;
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
  const bool has_comma = word.find(',') != nowhere;
  return text(excerpt(word), " is not a number",
              has_comma ? "; write decimals with a point, and no thousands separators" : "");
}

void TextFile::fail_at(Index line, const std::string& cause) const {
  throw FileError(text(name_, ':', std::max<Index>(line, 1), ": ", cause));
}

}  // namespace lazuli::detail
