// Turns what a factorisation found into a failure for the host, on either device.
#pragma once
#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device {

template <class N>
struct Finding {
  const N* number;  // null if nothing was looked for
  Index code;       // of the failure that a positive number means, or 0 if that is none

  [[nodiscard]] LAZULI_SHARED Index found() const { return number != nullptr ? *number : 0; }
};

struct Verdict {
  const bool* failed_before;  // or null
  bool* failed;
  Index* log;
};

inline constexpr Index failure_codes = 256;
// A position that no matrix has.
inline constexpr Index no_zero = Index{1} << 53;

LAZULI_SHARED inline void judge(Finding<Index> non_finite, Finding<int> info,
                                Finding<Index> dependent, Index code_if_refused,
                                Index code_if_overflow, Verdict verdict) {
  Index word = 0;
  const auto consider = [&](Index number, Index code) {
    word = word == 0 && number > 0 && code != 0 ? number * failure_codes + code : word;
  };
  consider(non_finite.found(), non_finite.code);
  consider(-info.found(), code_if_refused);
  consider(info.found(), info.code);
  consider(dependent.found() % no_zero, dependent.code);
  consider(-dependent.found(), code_if_overflow);
  *verdict.failed = word != 0 || (verdict.failed_before != nullptr && *verdict.failed_before);
  // The log is in host memory, so only a failure touches it.
  if (word != 0 && *verdict.log == 0) {
    *verdict.log = word;
  }
}

// What a kernel that solves has found of its own matrix.
struct Findings {
  Index non_finite;
  int info;
  Index dependent;
};

// What becomes of the result.
enum class OnFailure : unsigned char { leave, spoil };

// The codes of the failures, in the order of the findings.
struct OwnCheck {
  Index if_non_finite;
  Index if_info;
  Index if_dependent;
  Index if_overflow;
  Index* log;
  OnFailure on_failure;

  LAZULI_SHARED static bool passes(const Findings& found) {
    return found.non_finite == 0 && found.info == 0 && found.dependent == 0;
  }

  LAZULI_SHARED void report(const Findings& found) const {
    bool failed = false;
    judge({&found.non_finite, if_non_finite}, {&found.info, if_info},
          {&found.dependent, if_dependent}, 0, if_overflow, {nullptr, &failed, log});
  }
};

}  // namespace lazuli::detail::device
