#define DOCTEST_CONFIG_IMPLEMENT
#include "exit_skipped.hpp"
#include "support.hpp"

#include <cstdlib>
#include <iostream>
#include <string_view>

namespace {

// doctest passes a run that matches no test, so a misspelt suite would pass for ever.
struct AssertionCounter : doctest::IReporter {
  static inline int total = 0;

  explicit AssertionCounter(const doctest::ContextOptions& /*options*/) {}
  void test_run_end(const doctest::TestRunStats& stats) override { total = stats.numAsserts; }

  // clang-format off
  void report_query(const doctest::QueryData& /*data*/) override { total = 1; }
  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData& /*data*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*data*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*signature*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*data*/) override {}
  void log_message(const doctest::MessageData& /*data*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*data*/) override {}
  // clang-format on
};

REGISTER_LISTENER("assertions", 1, AssertionCounter);

bool was_skipped = false;

}  // namespace

void support::skip(std::string_view reason) {
  std::cout << "skipped: " << reason << '\n';
  was_skipped = true;
}

int main(int argc, char** argv) {
  if (doctest::Context(argc, argv).run() != 0) {
    return EXIT_FAILURE;
  }
  if (was_skipped) {
    return support::exit_skipped;
  }
  return AssertionCounter::total > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
