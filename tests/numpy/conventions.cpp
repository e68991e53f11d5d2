// conventions <folder>: reads A.npy and H.npy there, and saves what conventions.py expects of them.
#include <lazuli/lazuli.hpp>

#include <filesystem>
#include <iostream>

using namespace lazuli;

int main(int argc, char** argv) try {
  const std::filesystem::path folder = std::vector<const char*>(argv, argv + argc).at(1);
  const auto A = load<Matrix<double>>(folder / "A.npy");
  const auto H = load<Matrix<double>>(folder / "H.npy");
  const auto x = A.col(0);
  const auto h = H.col(0);
  const auto keep = [&](const std::string& name, const auto& e) {
    save(folder / (name + ".npy"), Matrix<double>(cast<double>(e)));
  };

  keep("sort", sort(A, per_col));
  keep("argsort", argsort(A, per_row));
  keep("unique", unique(A));
  keep("find", find(A > 0));
  keep("searchsorted", searchsorted(sort(x), A));
  keep("median", median(A, per_col));
  keep("quantile", quantile(A, 0.37, per_row));
  keep("cumsum", cumsum(A, per_row));
  keep("cumprod", cumprod(A, per_col));
  keep("diff", diff(A, per_col));
  keep("var", var(A, per_row));
  keep("cov", cov(A));
  keep("softmax", softmax(A, per_row));
  keep("logsumexp", logsumexp(A, per_row));
  keep("sqdist", sqdist(A, A));
  keep("histogram", histogram(A, -0.7, 1.1, 18));
  keep("roll", roll(A, -2, 9));
  keep("kron", kron(H, A));
  keep("repmat", repmat(A, 2, 3));
  keep("rdft2", abs(rdft2(H)));
  keep("fftfreq", fftfreq<double>(A.rows(), 0.3));
  keep("arange", arange<double>(-1, static_cast<double>(A.rows()) / 10, 0.1));
  for (const auto& [name, edge] : {std::pair{"constant", Edge::zero},
                                   {"edge", Edge::nearest},
                                   {"reflect", Edge::mirror},
                                   {"wrap", Edge::wrap}}) {
    keep(std::string("pad_") + name, pad(H, 1, 2, 2, 0, edge));
  }
  for (const auto& [name, mode] :
       {std::pair{"full", Conv::full}, {"same", Conv::same}, {"valid", Conv::valid}}) {
    keep(std::string("conv_") + name, conv(x, h, mode));
    keep(std::string("conv2_") + name, conv2(A, H, mode));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
