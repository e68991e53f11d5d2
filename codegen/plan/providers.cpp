#include <lazuli/codegen/plan/providers.hpp>

#include <array>

namespace lazuli::detail {
namespace {

struct Replacement {
  Routine routine;
  bool (*applies)(const Work& work);
  std::string_view reason;
};

bool always(const Work& /*work*/) { return true; }

bool is_complex_result(const Work& work) { return is_complex(work.type); }

// A small sum takes one launch either way, and the vendor's needs no compiling.
bool is_large(const Work& work) { return work.shape.size() >= (1 << 16); }

bool is_large_and_thin(const Work& work) {
  return is_large(work) && (work.shape.rows < 32 || work.shape.cols < 16);
}

bool is_large_and_unaligned(const Work& work) { return is_large(work) && !work.is_aligned; }

// Down the columns of a huge matrix, cuBLAS's lead is more than a small pass costs.
bool saves_a_pass(const Work& work) {
  return work.saves_a_pass && (work.turns || work.shape.size() < (1 << 25));
}

// docs/performance.md has the measurements.
constexpr std::array replacements{
    Replacement{Routine::geam, is_complex_result,
                "cuBLAS multiplies by a complex 1, which turns an infinity into NaN"},
    Replacement{Routine::geam, is_large_and_thin,
                "cuBLAS leaves most of each tile idle on vectors and thin matrices"},
    Replacement{Routine::geam, is_large_and_unaligned,
                "cuBLAS is slower where columns do not start on 16 bytes"},
    Replacement{Routine::gemv, saves_a_pass, "one kernel, with the arithmetic that follows"},
    Replacement{Routine::ger, always, "one pass, where cuBLAS needs another unless beta is 1"},
    Replacement{Routine::reduce, always, "one kernel, with the arithmetic on both sides"},
    Replacement{Routine::spmv, always, "cuBLAS reaches an eighth of the memory bandwidth"},
};

}  // namespace

std::optional<std::string_view> reason_for_own_kernel(Routine routine, const Work& work,
                                                      Kernels kernels) {
  for (const Replacement& replacement : replacements) {
    if (kernels == Kernels::fastest && replacement.routine == routine &&
        replacement.applies(work)) {
      return replacement.reason;
    }
  }
  return std::nullopt;
}

}  // namespace lazuli::detail
