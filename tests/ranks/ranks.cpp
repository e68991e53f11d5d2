#include "ranks.hpp"

#include <unistd.h>

namespace ranks {

Data::Data(Index its_rows, Device device, Layout layout)
    : n(its_rows),
      X(n, 4, layout, device),
      Y(n, 4, device),
      A(n, n, layout, device),
      y(n, device),
      labels(n, device),
      Q(n, 4, 4, layout, device),
      R(n, 4, 4, device),
      W(randn<double>(4, 4, Seed{5}) + 4 * eye()),
      C(randn<double>(3, 4, Seed{6})),
      w(randn<double>(4, Seed{7})) {
  X = randn<double>(n, 4, Seed{1});
  Y = randn<double>(n, 4, Seed{2});
  A = randn<double>(n, n, Seed{8});
  y = randu<double>(n, Seed{3});
  labels = randi(0, 3, n, Seed{4});
  Q = randn<double>(n, 4, 4, Seed{9}) + 5 * eye();
  R = randn<double>(n, 4, 4, Seed{10});
  const auto apart = abs(each_col(arange<Index>(n)) - each_row(arange<Index>(n)));
  S = Sparse<double>(where(apart <= 1 || apart == n - 1, 1 + randu<double>(n, n, Seed{11}), 0))
          .to(device);
  T = Sparse<double>(relu(randn<double>(n, 4, Seed{12}))).to(device);
}

Sparse<double> laplacian(Index side) {
  const auto line =
      tridiag(-ones<double>(side - 1), 2 * ones<double>(side), -ones<double>(side - 1));
  return kron(line, eye<double>(side)) + kron(eye<double>(side), line);
}

SharedFolder::SharedFolder() {
  int first = getpid();
  MPI_Bcast(&first, 1, MPI_INT, 0, MPI_COMM_WORLD);
  path_ = std::filesystem::temp_directory_path() / ("lazuli-ranks-" + std::to_string(first));
  if (group().rank() == 0) {
    std::filesystem::create_directories(path_);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

SharedFolder::~SharedFolder() {
  MPI_Barrier(MPI_COMM_WORLD);
  if (std::error_code ignored; group().rank() == 0) {
    std::filesystem::remove_all(path_, ignored);
  }
}

}  // namespace ranks
