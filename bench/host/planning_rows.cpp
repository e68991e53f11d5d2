// The time that a long capture takes to plan. It is planned for a GPU, which needs none.
#include "report/report.hpp"

#include <lazuli/lazuli.hpp>

namespace bench {
namespace {

using namespace lazuli;

// Each function is one turn of a loop.
struct Loops {
  static constexpr Index n = 128;

  void adam(int turn) {
    m = 0.9 * m + 0.1 * p;
    v = 0.999 * v + 0.001 * p % p;
    const Vector<double> step = m / (sqrt(v) + 1e-8);
    x -= 0.01 / (turn + 1) * step;
  }

  void network(int /*turn*/) {
    const Matrix<double> hidden = tanh(F * A + each_col(x));
    const Matrix<double> error = Q * hidden - P;
    const Matrix<double> blame = (Q.t() * error) % (1 - pow(hidden, 2));
    Q -= 0.1 * error * hidden.t();
    F -= 0.1 * blame * A.t();
  }

  void kalman(int /*turn*/) {
    x = F * x;
    P = F * P * F.t() + Q;
    const Matrix<double> K = P * H.t() * inv(spd(H * P * H.t() + R));
    x += K * (z - H * x);
    P = (eye() - K * H) * P;
  }

  void recurrence(int turn) { wide.col(turn) = tanh(wide * wide.row(0).t()); }

  Matrix<double> A{n, n}, F{n, n}, P{n, n}, Q{n, n}, H{n / 2, n}, R{n / 2, n / 2}, wide{n, 2000};
  Vector<double> x = zeros<double>(n), p = x, m = x, v = x, z = zeros<double>(n / 2);
};

struct Loop {
  const char* name;
  int statements;
  void (Loops::*turn)(int);
};

constexpr std::array loops{
    Loop{"Adam steps", 4, &Loops::adam}, Loop{"steps of a two-layer network", 5, &Loops::network},
    Loop{"Kalman steps", 5, &Loops::kalman},
    Loop{"columns that each depend on all the others", 1, &Loops::recurrence}};

}  // namespace

void run_planning_rows() {
  print_heading("Planning a capture");
  for (const Loop& loop : loops) {
    for (const int statements : {200, 2000}) {
      Loops arrays;
      const Graph graph = capture([&] {
        for (int turn = 0; turn < statements / loop.statements; ++turn) {
          (arrays.*loop.turn)(turn);
        }
      });
      std::vector<double> micros(5);
      std::ranges::generate(micros, [&] {
        return wall_micros([&] { require(explain(graph, Target::cuda).flops() > 0, loop.name); });
      });
      print({.work = text(loop.name, ", ", statements, " statements"),
             .micros = median(micros),
             .target = statements == 200 ? "200 ms" : "2 s"});
    }
  }
}

}  // namespace bench
