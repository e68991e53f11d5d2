// Every formula has the same value on split arrays as on whole ones.
#include "ranks.hpp"

namespace ranks {

TEST_CASE("elementwise work") {
  CHECK_SPLIT(2 * d.X + exp(d.Y));
  CHECK_SPLIT(where(d.X > 0, d.Y, each_row(d.w)) % each_col(d.y));
  CHECK_SPLIT(d.X + randn<double>(d.n, 4, Seed{9}) + eye());
  CHECK_GATHERED(d.X.t() - d.Y.t());
  CHECK_SPLIT((d.X + d.Y).col(2) + d.X.col(1) + arange<double>(d.n));
  CHECK_SPLIT(d.y.segment(1, d.n - 1) - d.y.segment(0, d.n - 1));
  CHECK_GATHERED(d.X.row(d.n - 1) + d.Y.row(0));
}

TEST_CASE("reductions") {
  CHECK_SPLIT(sum(d.X % d.Y) + norm(d.X) + mean(d.Y) + max(d.y) + dot(d.y, d.y));
  CHECK_SPLIT(sum(d.X, per_col) + mean(d.X, per_col) + min(d.Y, per_col) + norm(d.Y, per_col));
  CHECK_SPLIT(max(d.X.t(), per_row) + mean(d.X.t(), per_row));
  CHECK_SPLIT(sum(d.X, per_row) + argmax(d.X, per_row) + norm(d.Y.t(), per_col));
  CHECK_SPLIT(argmin(d.X, per_col) + argmax(d.y));
  CHECK_SPLIT(sum(d.X > 0) + any_of(d.y > 0.9) + all_of(d.y > 0.1) + sum(d.labels));
  CHECK_SPLIT(argmax(d.X) + 1000 * argmin(d.X.t()) + argmax(d.labels) + prod(1 + d.labels));
  CHECK_SPLIT(argmin(sqrt(d.X + 1), per_col));
  CHECK_SPLIT(cast<double>(sum(cast<float16>(d.labels), per_col)));
  CHECK_SPLIT(trace(d.A) + sum((d.A + 1).diag()));
  CHECK_SPLIT(softmax(d.X, per_row) + softmax(d.Y, per_col));
  CHECK_SPLIT((d.X - each_row(mean(d.X, per_col))) / (1 + var(d.Y, Ddof{0})));
}

TEST_CASE("products") {
  CHECK_SPLIT(d.X * d.W + d.Y);
  CHECK_SPLIT(d.X * d.W * d.w - d.y);
  CHECK_SPLIT(d.X.t() * d.X + d.X.t() * d.Y + d.W);
  CHECK_GATHERED(d.W * d.X.t());
  CHECK_SPLIT(d.X.t() * diagmat(d.y) * d.X);
  CHECK_SPLIT(d.y.t() * d.X);
  CHECK_SPLIT(d.y.t() * d.y);
  CHECK_SPLIT(d.y * d.w.t());
  CHECK_SPLIT(d.X * trimat(d.W, lower) + d.X * inv(d.W));
  CHECK_SPLIT((std::complex(1.0, 2.0) * d.X + d.Y).h() * d.X);
  CHECK_SPLIT(trace(d.X.t() * d.Y));
}

TEST_CASE("indices") {
  CHECK_SPLIT(argmin(sqdist(d.X, d.C), per_row));
  CHECK_SPLIT(d.X - d.C.rows(d.labels));
  CHECK_SPLIT(sum_by(d.X, d.labels, 3) + each_col(bincount(d.labels, 3)));
  CHECK_SPLIT(histogram(d.y, 0, 1, 5));
  CHECK_SPLIT(take_along(d.X, d.labels, per_row));
  CHECK_GATHERED(d.X.rows(randperm(d.n, Seed{1})));
}

TEST_CASE("gradients") {
  CHECK_SPLIT(grad(sum(log1p(exp(d.X * d.w)) - d.y % (d.X * d.w)), d.w));
  CHECK_SPLIT(grad(mean(pow(tanh(d.X * d.W) - d.Y, 2)), d.W));
  CHECK_SPLIT(grad(norm(d.X * d.W - d.Y), d.X));
}

TEST_CASE("gradients of scans and shifts") {
  CHECK_SPLIT(grad(dot(cumsum(d.y), sin(d.y)), d.y));
  CHECK_SPLIT(grad(sum(cumprod(1 + d.X / 9, per_col) % d.Y) + prod(1 + d.X / 9), d.X));
  CHECK_SPLIT(grad(norm(cumsum((d.X * d.W).t(), per_row)), d.W));
  CHECK_SPLIT(grad(sum(roll(d.X, 2, 1) % shift(d.X, -1, 0, Edge::nearest)), d.X));
  CHECK_SPLIT(grad(sum(flipud(exp(d.X)) % d.Y), d.X));
}

TEST_CASE("gradients through views that skip rows") {
  CHECK_SPLIT(grad(sum(sin(d.y[arange<Index>(0, d.n, 2)])), d.y));
  CHECK_SPLIT(grad(norm(exp(d.X).rows(arange<Index>(d.n / 2, d.n, 3)) * d.W), d.X));
  CHECK_SPLIT(grad(sum(sin(exp(d.y)[arange<Index>(d.n - 1, -1, -4)])), d.y));
}

TEST_CASE("a Kronecker product's runs may begin inside a block") {
  CHECK_GATHERED(kron(d.X, d.C));
  CHECK_GATHERED(kron(d.C, d.X));
  CHECK_GATHERED(sum(kron(d.X, d.Y), per_col));
}

TEST_CASE("gradients of least squares") {
  for (const Index n : {1403, 23, 5}) {
    CAPTURE(n);
    const Data split(n, group().split());
    const Data whole(n, default_device());
    const auto check = [&](const auto& formula) {
      auto found = eval(formula(split));
      CHECK(agree(found, formula(whole)));
      CHECK_FALSE(gathers(explain(found, formula(split))));
    };
    check([](const Data& d) { return grad(dot(solve(d.X, d.y), d.w), d.y); });
    check([](const Data& d) { return grad(norm(solve(d.X, d.Y)), d.X); });
    check([](const Data& d) {
      return grad(norm(solve(d.X + std::complex(0.0, 1.0) * d.Y, d.y)), d.Y);
    });
  }
}

TEST_CASE("convolutions and their gradients") {
  CHECK_SPLIT(conv(d.y, d.w) + conv(d.w.t(), exp(d.y)).t());
  CHECK_SPLIT(conv(d.y, d.w, Conv::same) + conv(d.y.t(), d.w, Conv::same).t());
  CHECK_SPLIT(conv2(hstack(d.X, d.A), kron(d.W, d.C.t()).block(0, 0, 10, 9), Conv::same));
  CHECK_SPLIT(grad(norm(conv(d.y, d.w, Conv::same)), d.w));
  CHECK_SPLIT(grad(norm(conv(d.y, d.w)), d.y));
  CHECK_SPLIT(grad(sum(conv2(d.X, d.C, Conv::same) % d.Y), d.C));
  CHECK_SPLIT(grad(norm(conv2(d.A.t(), d.C)), d.C));
  CHECK_SPLIT(grad(norm(conv2(d.X, d.C)), d.X));
  CHECK_GATHERED(grad(norm(d.y[arange<Index>(0, d.n, 3)]), d.y));
  CHECK_GATHERED(conv(d.y, d.labels) + conv(d.labels, d.labels));
}

TEST_CASE("rows in reverse") {
  CHECK_SPLIT(flipud(d.X + d.Y) % d.X + fliplr(exp(d.X.t())).t());
  CHECK_SPLIT(flipud(d.X) + flipud(d.X + d.Y));
  CHECK_SPLIT(exp(d.y)[arange<Index>(d.n - 1, -1, -3)] + d.y[arange<Index>(d.n - 1, -1, -3)]);
  CHECK_SPLIT(exp(-sqdist(d.X, flipud(2 * d.Y))) * d.y);
}

TEST_CASE("scans, and work along the rows") {
  CHECK_SPLIT(cumsum(d.y) + cumsum(d.labels) + cumprod(1 + d.labels));
  CHECK_SPLIT(cumsum(d.X, per_col) + cumprod(d.Y, per_row) + cumsum(d.X.t(), per_row).t());
  CHECK_SPLIT(cumprod(1 + d.X, per_col) + each_row(prod(d.Y, per_col)) + prod(1 + d.X / 9));
  // The first ranks' products underflow, and the last ones' overflow.
  CHECK_SPLIT(prod(exp(40 * (arange<double>(d.n) - static_cast<double>(d.n - 1) / 2)) % (1 + d.y)));
  CHECK_SPLIT(
      cumprod(exp(40 * (arange<double>(d.n) - static_cast<double>(d.n - 1) / 2)) % (1 + d.y)));
  CHECK_SPLIT(sort(d.X, per_row) + abs(dft(d.Y, per_row)));
  CHECK_SPLIT(hstack(d.X, d.y));
  CHECK_SPLIT(searchsorted(arange<double>(5) / 5, d.y));
}

TEST_CASE("shifts and stencils") {
  CHECK_SPLIT(roll(d.X, 1, 0) + roll(d.X, -1, 0) + roll(d.X, 0, 1) + roll(d.X + d.Y, 12, -1));
  CHECK_SPLIT(shift(d.y, 2) + shift(d.y, -3, Edge::nearest) + shift(exp(d.y), -30));
  CHECK_SPLIT(shift(d.X, 2, 1, Edge::mirror) + shift(d.Y, -9, 0, Edge::mirror) +
              shift(d.Y, 50, 0, Edge::mirror));
  CHECK_SPLIT(diff(d.X % d.Y, per_col) + diff(d.X, per_col));
  CHECK_GATHERED(pad(d.y, 2, 7, Edge::wrap) + pad(d.y, 8, 1, Edge::mirror) + pad(d.y, 4, 5));
  CHECK_SPLIT(conv2(d.X, d.C, Conv::same));
  CHECK_SPLIT(d.y[arange<Index>(0, d.n, 3)] + exp(d.y)[arange<Index>(0, d.n, 3)]);
}

TEST_CASE("products of two split matrices") {
  CHECK_SPLIT(d.X * d.Y.t());
  CHECK_SPLIT(exp(-sqdist(d.X, d.Y)) + d.A + d.A.t());
  CHECK_SPLIT(d.A * d.X + d.Y);
  CHECK_SPLIT(d.A * d.A);
  CHECK_SPLIT(exp(-sqdist(d.X, d.Y)) * d.y);
  CHECK_SPLIT(sum(tanh(d.X * d.Y.t()), per_row) + mean(tanh(d.X * d.Y.t()), per_col));
  CHECK_SPLIT(argmin(sqdist(d.X, d.Y), per_row) + argmax(sqdist(d.X, d.Y), per_col));
  CHECK_SPLIT(norm(d.A - d.X * d.Y.t()) + max(sqdist(d.X, d.X)));
  CHECK_SPLIT(softmax(d.X * d.Y.t(), per_row) * d.X);
  CHECK_GATHERED(count(d.X * d.Y.t() == each_col(min(d.X * d.Y.t(), per_row))));
  CHECK_GATHERED(d.A * d.y);
}

TEST_CASE("sparse matrices") {
  CHECK_SPLIT(d.S * d.y - 2 * abs(d.S) * d.y);
  CHECK_SPLIT((d.S + 3 * eye()) * d.X + diagmat(d.y) * d.S * d.Y);
  CHECK_SPLIT(d.T * d.w + sum(d.S, per_row) + max(d.S, per_row) + d.S.diag());
  CHECK_SPLIT(d.T.t() * d.X + norm(d.S));
  CHECK_SPLIT(d.y.t() * d.T + sum(d.T, per_col).t());
  CHECK_SPLIT(d.T + d.X);
  CHECK_GATHERED((d.S + d.S.t()) * d.y + (d.S % d.A) * d.y);
  CHECK_GATHERED(d.A * d.S + d.S * d.S);
  CHECK_GATHERED(solve(trimat(d.S, lower), d.y));
}

TEST_CASE("the transpose of a sparse matrix") {
  CHECK_SPLIT(0.85 * d.S.t() * d.y + abs(d.S).t() * d.y);
  CHECK_SPLIT((d.X.t() * d.S).t() + d.Y);
}

TEST_CASE("views that begin with the same element") {
  CHECK_SPLIT(d.A.diag() + d.A.col(0) + sum(d.A, per_row));
  CHECK_GATHERED((d.y - d.A * d.y) / d.A.diag());
  CHECK_GATHERED(sum(d.y[arange<Index>(0, d.n, 3)]) + sum(d.y));
  for (const Index n : heights()) {
    const auto copied = [&](Device device) {
      Data d(n, device);
      d.A.diag() = d.A.col(0);
      return d.A;
    };
    CHECK(agree(copied(group().split()), copied(default_device())));
  }
}

TEST_CASE("a few rows by their indices") {
  CHECK_SPLIT(d.X.rows(randi(0, d.n, 5, Seed{1})));
  CHECK_SPLIT(d.y[randi(0, d.n, 2, Seed{1})] + d.labels[randi(0, d.n, 2, Seed{2})]);
  CHECK_SPLIT(d.X.t().cols(randi(0, d.n, 2, Seed{1})));
  const Data d(23, group().split());
  CHECK_THROWS_WITH(static_cast<void>(eval(d.X.rows(Vector<Index>{1, 23}))),
                    doctest::Contains("23"));
}

TEST_CASE("the QR of a product") {
  const auto projection = [](const Data& d) {
    const auto factors = qr(d.A * d.X);
    return eval(factors.Q() * factors.R());
  };
  CHECK(agree(projection(Data(23, group().split())), projection(Data(23, default_device()))));
}

TEST_CASE("batches") {
  CHECK_SPLIT(d.Q * d.R.t() + d.W * d.R + each_member(d.y));
  CHECK_SPLIT(solve(d.Q, d.R) + inv(spd(d.Q * d.Q.t())));
  CHECK_SPLIT(norm(d.Q) + logdet(d.Q) + d.y);
  CHECK_SPLIT(softmax(d.R, per_row) + cumsum(d.Q, per_col) + sort(d.R, per_col));
  CHECK_SPLIT(mean(d.Q % d.R, across_members));
  CHECK_SPLIT(trimat(d.Q, lower) + roll(d.R, 1, 1) + randn<double>(d.n, 4, 4, Seed{1}));
  CHECK_GATHERED(d.Q[d.n - 1] * d.R[0]);
  CHECK_GATHERED(d.Q[randperm(d.n, Seed{2})]);
}

TEST_CASE("work that gathers") {
  CHECK_GATHERED(sort(d.y) + abs(dft(d.y)));
  CHECK_GATHERED(solve(d.X.t() * d.X + eye(), d.X.t() * d.y));
  CHECK_GATHERED(solve(spd(d.X * d.X.t() + eye()), d.y));
  CHECK_GATHERED(vstack(hstack(d.X, d.y), hstack(d.Y, d.y)));
  CHECK_GATHERED(tridiag(ones<double>(d.n - 1), d.y, ones<double>(d.n - 1)) * d.X);
  CHECK_GATHERED(reshape(d.X, 4, d.n) + median(d.y));
  CHECK_GATHERED(cast<double>(sum(cast<float16>(d.X) / 3, per_col)) > 0);
}

TEST_CASE("a capture and a fuse") {
  for (const Index n : heights()) {
    const auto trained = [&](Device device) {
      Data d(n, device);
      Scalar<double> loss;
      capture([&] {
        const Vector<double> errors = d.X * d.w - d.y;
        d.w -= 0.01 * d.X.t() * errors;
        d.y += 0.1 * errors / norm(errors);
        loss = dot(errors, errors);
      })(5);
      fuse(assign(d.Y, d.X * d.W), assign(d.w, d.w + loss * sum(d.Y, per_col)));
      return Vector<double>(vstack(d.w, d.y));
    };
    CHECK(agree(trained(group().split()), trained(default_device())));
  }
}

}  // namespace ranks
