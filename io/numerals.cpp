#include <lazuli/io/numerals.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/csv/plain_line.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace lazuli::detail {
namespace {

template <class N>
std::errc parse_whole(std::string_view word, N& value) {
  word.remove_prefix(word.starts_with('+') && !word.starts_with("+-") ? 1 : 0);
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return stop == word.data() + word.size() ? error : std::errc::invalid_argument;
}

// Tables of labels and of pixels hold only these, on which <charconv> is slow for their length.
bool is_small_whole(double value) {
  return !std::signbit(value) && value < 1e5 && value == static_cast<int>(value);
}

std::string significant_digits(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eEdD")));
  std::erase(digits, '.');
  digits.erase(0, digits.find_first_not_of("+-0"));
  return digits.erase(digits.find_last_not_of('0') + 1);
}

template <std::floating_point N>
std::errc parse_spelt(std::string_view word, N& value) {
  std::errc error = parse_whole(word, value);
  std::string respelt;
  if (error == std::errc::invalid_argument) {
    respelt = word;  // Fortran writes 1.5D+03
    std::ranges::replace_if(respelt, [](char c) { return c == 'D' || c == 'd'; }, 'e');
    word = respelt;
    error = parse_whole(word, value);
  }
  // from_chars refuses what is too small as well, but that has a nearest value.
  if (long double wide = 0; error == std::errc::result_out_of_range &&
                            parse_whole(word, wide) == std::errc{} && std::abs(wide) < 1) {
    value = static_cast<N>(wide);
    return {};
  }
  return error;
}

// NumPy writes the integer 3 as 3.0e+00.
std::errc parse_spelt(std::string_view word, Index& value) {
  const std::errc error = parse_whole(word, value);
  double real = 0;
  if (error == std::errc::invalid_argument && parse_spelt(word, real) == std::errc{} &&
      std::abs(real) < 0x1p53 &&
      significant_digits(word) == significant_digits(std::to_string(static_cast<Index>(real)))) {
    value = static_cast<Index>(real);
    return {};
  }
  return error;
}

template <class R>
std::errc parse_spelt(std::string_view word, std::complex<R>& value) {
  // An accountant's (2) is negative, and is refused.
  if (word.starts_with('(') && (word.ends_with("j)") || word.ends_with("i)"))) {
    word = word.substr(1, word.size() - 2);
  }
  std::array<R, 2> parts{};
  std::errc error{};
  if (word.ends_with('j') || word.ends_with('i')) {
    std::size_t sign = word.size() - 1;
    while (sign > 0 && ((word[sign] != '+' && word[sign] != '-') || word[sign - 1] == 'e' ||
                        word[sign - 1] == 'E')) {
      --sign;
    }
    error = parse_spelt(word.substr(sign, word.size() - 1 - sign), parts[1]);
    word = sign == 0 ? "0" : word.substr(0, sign);
    word.remove_suffix(word.ends_with('+') ? 1 : 0);  // printf's "%g+%gj" gives 3+-4j
  }
  error = error == std::errc{} ? parse_spelt(word, parts[0]) : error;
  value = {parts[0], parts[1]};
  return error;
}

}  // namespace

template <Element T>
std::errc parse_number(std::string_view word, T& value) {
  if (PlainLine plain(word); plain.take(value) && plain.is_over()) {
    return {};
  }
  if (const bool is_true = is_keyword(word, "true"); is_true || is_keyword(word, "false")) {
    value = is_true;
    return {};
  }
  return parse_spelt(word, value);
}

template <Element T>
void append_number(std::string& line, T value) {
  if constexpr (is_complex_v<T>) {
    append_number(line, value.real());
    line += std::signbit(value.imag()) ? "" : "+";
    append_number(line, value.imag());
    line += 'j';
  } else {
    std::array<char, 32> digits{};
    const auto [end, error] =
        is_small_whole(static_cast<double>(value))
            ? std::to_chars(digits.begin(), digits.end(), static_cast<int>(value))
            : std::to_chars(digits.begin(), digits.end(), value);
    line.append(digits.data(), end - digits.data());
  }
}

template std::errc parse_number(std::string_view, Index&);
template std::errc parse_number(std::string_view, float&);
template std::errc parse_number(std::string_view, double&);
template std::errc parse_number(std::string_view, std::complex<float>&);
template std::errc parse_number(std::string_view, std::complex<double>&);
template void append_number(std::string&, Index);
template void append_number(std::string&, float);
template void append_number(std::string&, double);
template void append_number(std::string&, std::complex<float>);
template void append_number(std::string&, std::complex<double>);

bool is_keyword(std::string_view word, std::string_view keyword) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(word, keyword, {}, lower, lower);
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
