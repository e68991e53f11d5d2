// Reads plainly written numbers where they stand, in one pass. It gives no reasons: a line that it
// declines is split into words, which finds the other spellings and the cause of an error.
#pragma once

#include <lazuli/core/element.hpp>

#include <charconv>
#include <string_view>

namespace lazuli::detail {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

class PlainLine {
 public:
  explicit PlainLine(std::string_view line) : at_(line.data()), end_(line.data() + line.size()) {}

  [[nodiscard]] bool is_over() const { return at_ == end_; }

  // These say whether they moved.
  bool skip(char c) {
    if (is_over() || *at_ != c) {
      return false;
    }
    ++at_;
    return true;
  }

  bool skip_blanks() {
    const char* const start = at_;
    while (!is_over() && is_blank(*at_)) {
      ++at_;
    }
    return at_ != start;
  }

  // The caller has to check what follows the number. Short ones cost less than a call.
  template <Element N>
  [[gnu::always_inline]] bool take(N& value) {
    if (take_whole(value)) {
      return true;
    }
    const auto [stop, error] = std::from_chars(at_, end_, value);
    at_ = stop;
    return error == std::errc{};
  }

  template <class R>
  bool take(std::complex<R>& value) {
    R real = 0;
    R imaginary = 0;
    const bool is_taken =
        take(real) && (is_over() || (*at_ != '-' && !skip('+')) || (take(imaginary) && skip('j')));
    value = {real, imaginary};
    return is_taken;
  }

 private:
  // Indices, labels and pixels are short runs of digits, on which <charconv> is slow.
  template <Element N>
  [[gnu::always_inline]] bool take_whole(N& value) {
    constexpr Index most_digits = 18;  // an Index holds any such number
    const char* stop = at_;
    std::uint64_t whole = 0;
    for (; stop != end_ && *stop >= '0' && *stop <= '9'; ++stop) {
      whole = 10 * whole + static_cast<unsigned>(*stop - '0');
    }
    const bool goes_on = stop != end_ && (*stop == '.' || *stop == 'e' || *stop == 'E');
    if (stop == at_ || stop - at_ > most_digits || goes_on) {
      return false;
    }
    value = static_cast<N>(static_cast<Index>(whole));
    at_ = stop;
    return true;
  }

  const char* at_;
  const char* end_;
};

}  // namespace lazuli::detail
