// The time to compile one file of distinct statements, written for lazuli and for Eigen.
#include "report/report.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <array>
#include <cstdio>
#include <stdexcept>

namespace bench {
namespace {

struct Dialect {
  const char* head;
  const char* transpose;
  const char* elementwise;
};

constexpr Dialect in_lazuli{
    "#include <lazuli/lazuli.hpp>\n"
    "using M = lazuli::Matrix<float>;\nusing V = lazuli::Vector<float>;\n",
    ".t()", " % "};
constexpr Dialect in_eigen{
    "#include <Eigen/Core>\n"
    "using M = Eigen::MatrixXf;\nusing V = Eigen::VectorXf;\n",
    ".transpose()", ".cwiseProduct"};

// Each form takes each operand in place of X, which makes 50 different expression types.
constexpr std::array forms{"C = 2*X + B",    "C = X - B'",    "C = X*B", "C = 2*B*X + 3*C",
                           "C = X.*(B) + D", "C = (X - D)/3", "y = X*x", "y = 2*X*x + 3*y",
                           "C += X",         "C = (X + D)'*B"};
constexpr std::array operands{"A", "A'", "(A + D)", "(-A)", "(A.*(D))"};

std::string program(const Dialect& dialect, std::size_t statements) {
  std::string body;
  for (std::size_t k = 0; k < statements; ++k) {
    const std::string form = forms[k / operands.size()];
    body += boost::replace_all_copy(form, "X", operands[k % operands.size()]) + ";\n";
  }
  boost::replace_all(body, "'", dialect.transpose);
  boost::replace_all(body, ".*", dialect.elementwise);
  return text(dialect.head,
              "void f(M& C, V& y, const M& A, const M& B, const M& D, const V& x) {\n", body,
              "}\n");
}

void compile(const std::string& source) {
  // NOLINTNEXTLINE(cert-env33-c, bugprone-command-processor): CMake wrote the command
  std::FILE* compiler = popen(LAZULI_COMPILE_COMMAND " -O2 -DNDEBUG -c -o /dev/null -x c++ -", "w");
  const bool is_sent = compiler != nullptr && std::fputs(source.c_str(), compiler) >= 0;
  if (compiler == nullptr || pclose(compiler) != 0 || !is_sent) {
    throw std::runtime_error("this did not compile:\n" + source);
  }
}

}  // namespace

void run_compile_rows() {
  print_heading("Compile time");
  for (const std::size_t statements : {std::size_t{1}, forms.size() * operands.size()}) {
    const auto time = [&](const Dialect& dialect) {
      return wall_micros([&] { compile(program(dialect, statements)); });
    };
    const bool is_one = statements == 1;
    const auto [micros, baseline] =
        in_turns(is_one ? 5 : 1, [&] { return time(in_lazuli); }, [&] { return time(in_eigen); });
    print({text("a file of ", statements, is_one ? " statement" : " statements", ", `-O2`"),
           micros,
           "Eigen",
           baseline,
           {},
           is_one ? "ratio ≤ 1.5" : "ratio ≤ 1"});
  }
}

}  // namespace bench
