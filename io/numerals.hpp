// Numbers as text, the same in every locale.
#pragma once

#include <lazuli/core/element.hpp>

#include <string>
#include <string_view>
#include <system_error>

namespace lazuli::detail {

// What text is read as and written from. It holds every value of `type`.
constexpr ElementType text_type(ElementType type) {
  return is_integer(type) ? ElementType::index : computed_type(type);
}

template <class Visitor>
decltype(auto) with_spelt_type(ElementType type, const Visitor& visit) {
  return is_integer(type) ? visit(Index{}) : with_blas_type(text_type(type), visit);
}

// The whole word has to be the number. A complex one is written 1+2j, 1+2i or (1+2j).
template <Element T>
std::errc parse_number(std::string_view word, T& value);

// The fewest digits that are read back as the same number.
template <Element T>
void append_number(std::string& line, T value);

bool is_keyword(std::string_view word, std::string_view keyword);

// A word of a file, safe and short enough to put in a message.
std::string excerpt(std::string_view word);

}  // namespace lazuli::detail
