// A kernel and its arguments cannot differ unnoticed, even without a GPU.
#include "support/nvrtc.hpp"
#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("parameters") {

TEST_CASE("a kernel does not compile if a struct differs from what the host fills in") {
  const Matrix<float> A(64, 64);
  const Matrix<float> C(64, 64);
  const std::string source = explain(C, exp(A), Target::cuda).source();
  CHECK(complaints_about(source, 90, Compile::front_end) == "");

  const std::string members = "  T* data;\n  Index row_stride;\n";
  for (const char* changed :
       {"T* data; int extra; Index row_stride;", "Index row_stride; T* data;"}) {
    std::string altered = source;
    altered.replace(source.find(members), members.size(), changed);
    check_words(complaints_about(altered, 90, Compile::front_end),
                {"static assertion", "is_made_of"});
  }
}

}  // TEST_SUITE("parameters")
