#include <lazuli/codegen/plan/providers.hpp>

#include <array>

namespace lazuli::detail {
namespace {

struct Replacement {
  Routine routine;
  bool (*applies)(ElementType type, Shape shape);
  std::string_view reason;
};

bool always(ElementType /*type*/, Shape /*shape*/) { return true; }

bool is_complex_result(ElementType type, Shape /*shape*/) { return is_complex(type); }

// A small sum takes one launch either way, and the vendor's needs no compiling.
bool is_large_and_thin(ElementType /*type*/, Shape shape) {
  return shape.size() >= (1 << 16) && (shape.rows < 32 || shape.cols < 16);
}

// docs/performance.md has the measurements.
constexpr std::array replacements{
    Replacement{Routine::geam, is_complex_result,
                "cuBLAS multiplies by a complex 1, which turns an infinity into NaN"},
    Replacement{Routine::geam, is_large_and_thin,
                "cuBLAS leaves most of each tile idle on vectors and thin matrices"},
    Replacement{Routine::ger, always, "one pass, where cuBLAS needs another unless beta is 1"},
    Replacement{Routine::spmv, always, "cuBLAS reaches an eighth of the memory bandwidth"},
};

}  // namespace

std::optional<std::string_view> reason_for_own_kernel(Routine routine, ElementType type,
                                                      Shape shape, Kernels kernels) {
  for (const Replacement& replacement : replacements) {
    if (kernels == Kernels::fastest && replacement.routine == routine &&
        replacement.applies(type, shape)) {
      return replacement.reason;
    }
  }
  return std::nullopt;
}

}  // namespace lazuli::detail
