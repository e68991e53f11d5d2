#include <lazuli/io/text_file.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>

namespace lazuli::detail {
namespace {

std::string read_whole(const std::filesystem::path& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  if (error) {
    throw FileError(text(path.string(), ": ", error.message()));
  }
  std::string content(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content))) {
    throw FileError(text(path.string(), ": ", std::generic_category().message(errno)));
  }
  return content;
}

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool ends_line(char c) { return c == '\n' || c == '\r'; }

template <class N>
std::errc parse_whole(std::string_view word, N& value) {
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return stop == word.data() + word.size() ? error : std::errc::invalid_argument;
}

std::errc parse(std::string_view digits, Index& value) { return parse_whole(digits, value); }

template <std::floating_point N>
std::errc parse(std::string_view digits, N& value) {
  std::errc error = parse_whole(digits, value);
  std::string respelt;
  if (error == std::errc::invalid_argument) {  // Fortran writes 1.5D+03
    respelt = digits;
    std::ranges::replace_if(respelt, [](char c) { return c == 'D' || c == 'd'; }, 'e');
    digits = respelt;
    error = parse_whole(digits, value);
  }
  // from_chars refuses what is too small as well, but that has a nearest value.
  if (long double wide = 0; error == std::errc::result_out_of_range &&
                            parse_whole(digits, wide) == std::errc{} && std::abs(wide) < 1) {
    value = static_cast<N>(wide);
    return {};
  }
  return error;
}

}  // namespace

TextFile::TextFile(const std::filesystem::path& path)
    : name_(path.string()), content_(read_whole(path)), rest_(content_) {
  if (rest_.starts_with("\xFF\xFE") || rest_.starts_with("\xFE\xFF")) {
    fail("the text is UTF-16; save it as UTF-8 or ASCII");
  }
  if (const std::string_view mark = "\xEF\xBB\xBF"; rest_.starts_with(mark)) {
    rest_.remove_prefix(mark.size());
  }
}

bool TextFile::next_line() {
  words_.clear();
  while (words_.empty() && !rest_.empty()) {
    ++line_;
    const auto* const end = std::ranges::find_if(rest_, ends_line);
    const auto* word = std::find_if_not(rest_.begin(), end, is_blank);
    while (word != end) {
      const auto* const word_end = std::find_if(word, end, is_blank);
      words_.emplace_back(word, word_end);
      word = std::find_if_not(word_end, end, is_blank);
    }
    rest_ = {end, rest_.end()};
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
  }
  return !words_.empty();
}

template <class N>
N TextFile::number(std::string_view word) const {
  const bool has_plus = word.starts_with('+') && !word.starts_with("+-");
  N value{};
  const std::errc error = parse(word.substr(has_plus ? 1 : 0), value);
  if (error == std::errc::result_out_of_range) {
    fail(text(excerpt(word), " is out of range", std::same_as<N, float> ? " for float" : ""));
  }
  if (error != std::errc{}) {
    const bool has_comma = word.find(',') != std::string_view::npos;
    fail(text(excerpt(word), std::integral<N> ? " is not a whole number" : " is not a number",
              has_comma ? "; write decimals with a point, and separate numbers with spaces" : ""));
  }
  return value;
}

template Index TextFile::number(std::string_view) const;
template float TextFile::number(std::string_view) const;
template double TextFile::number(std::string_view) const;

void TextFile::fail(const std::string& cause) const {
  throw FileError(text(name_, ':', std::max<Index>(line_, 1), ": ", cause));
}

std::string excerpt(std::string_view word) {
  constexpr std::size_t longest = 40;
  std::string shown = "\"";
  for (const char c : word.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    shown += byte >= ' ' && byte <= '~' ? text(c) : text("\\x", std::hex, byte / 16, byte % 16);
  }
  return shown + (word.size() > longest ? "...\"" : "\"");
}

}  // namespace lazuli::detail
