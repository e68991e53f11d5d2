// Reads the text of a LAZULI_FUNCTION at compile time. A GPU compiles that text alone, so it must
// not lean on anything else in the program.
#pragma once

#include <lazuli/codegen/element/element_functions.hpp>

#include <algorithm>
#include <string_view>

namespace lazuli::detail {

constexpr bool is_digit(char c) { return '0' <= c && c <= '9'; }

constexpr bool is_word_character(char c) {
  return is_digit(c) || c == '_' || ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z');
}

// Removes a name, a number or one other character from the front, and returns it.
constexpr std::string_view next_token(std::string_view& text) {
  const bool is_number = is_digit(text.front());
  std::size_t length = 1;
  while (is_word_character(text.front()) && length < text.size() &&
         (is_word_character(text[length]) ||
          (is_number && (text[length] == '.' || text[length] == '\'')))) {
    ++length;
  }
  const std::string_view token = text.substr(0, length);
  text.remove_prefix(length);
  return token;
}

constexpr bool has_token(std::string_view text, std::string_view token) {
  while (!text.empty()) {
    if (next_token(text) == token) {
      return true;
    }
  }
  return false;
}

constexpr std::size_t count_parameters(std::string_view parameters) {
  return 1 + static_cast<std::size_t>(std::count(parameters.begin(), parameters.end(), ','));
}

constexpr bool is_built_in(std::string_view word) {
#define LAZULI_WORD(name, ...) #name " "
  return has_token(LAZULI_NAMED_FUNCTIONS(LAZULI_WORD) "conj true false", word);
#undef LAZULI_WORD
}

constexpr bool stands_alone(std::string_view parameters, std::string_view body) {
  constexpr auto none = std::string_view::npos;
  if (body.find("::") != none) {
    return false;
  }
  while (!body.empty()) {
    const std::string_view token = next_token(body);
    bool is_allowed = std::string_view(" +-*/%<>=!&|^?:(),.").find(token) != none;
    if (is_digit(token.front())) {  // with no suffix of the user's, nor long double's
      is_allowed = token.find_first_not_of("0123456789.'abcdefABCDEFxXpPuU") == none;
    } else if (is_word_character(token.front())) {
      is_allowed = has_token(parameters, token) || is_built_in(token);
    }
    if (!is_allowed) {
      return false;
    }
  }
  return true;
}

}  // namespace lazuli::detail
