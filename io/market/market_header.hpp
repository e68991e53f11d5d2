// The banner and the size line of a Matrix Market file.
#pragma once

#include <lazuli/core/element.hpp>
#include <lazuli/io/text_file.hpp>

namespace lazuli::detail::market {

enum class Format : std::uint8_t { array, coordinate };
enum class Field : std::uint8_t { real, complex, pattern };
enum class Symmetry : std::uint8_t { general, symmetric, skew, hermitian };

struct Header {
  Format format;
  Field field;
  Symmetry symmetry;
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

// It also refuses a file that is too short for its entries, or whose field the type cannot hold.
Header read_header(TextFile& file, ElementType type);

// Whether the line has `count` words. It refuses any other that is neither blank nor a comment.
bool is_record(TextFile& file, std::size_t count, const char* what);

// Moves to the next such line. False at the end of the file.
bool next_record(TextFile& file, std::size_t count, const char* what);

}  // namespace lazuli::detail::market
