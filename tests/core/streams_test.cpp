// Arrays that change streams. These need a GPU.
#include "support/support.hpp"

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <thread>

using namespace lazuli;
using namespace support;

TEST_SUITE("streams") {

namespace {

constexpr Index n = 1 << 20;

// The user's own, which CUDA does not order with any other.
class OwnStream {
 public:
  OwnStream() : native_(make(), cudaStreamDestroy), stream(native_.get()) {}

 private:
  static cudaStream_t make() {
    cudaStream_t made = nullptr;
    REQUIRE(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking) == cudaSuccess);
    return made;
  }

  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> native_;

 public:
  Stream stream;
};

void keep_busy(const Stream& stream) {
  const auto sleep = [](void* /*unused*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  };
  REQUIRE(cudaLaunchHostFunc(stream.native(), sleep, nullptr) == cudaSuccess);
}

bool is_busy(const Stream& stream) { return cudaStreamQuery(stream.native()) == cudaErrorNotReady; }

void on(const Stream& stream, const std::function<void()>& statements) {
  const Scope scope{stream};
  statements();
}

}  // namespace

TEST_CASE("reads, writes and frees follow another stream's work") {
  const OwnStream busy;
  const OwnStream other;
  // The second round has no compiling to hide a race.
  for (int round = 0; round < 2; ++round) {
    auto x = std::make_unique<Vector<float>>(ones<float>(n));
    Vector<float> y(n);
    Vector<float> z(n);
    keep_busy(busy.stream);
    on(busy.stream, [&] { y = 2 * *x; });
    on(other.stream, [&] { z = y + 1; });
    CHECK(all_of(z == 3));

    keep_busy(busy.stream);
    on(busy.stream, [&] { z = 2 * y; });
    on(other.stream, [&] { y.fill(7); });
    CHECK(all_of(z == 4));

    keep_busy(busy.stream);
    on(busy.stream, [&] { y = 2 * *x; });
    on(other.stream, [&] {
      x.reset();
      Vector<float>(n).fill(9);
    });
    CHECK(all_of(y == 2));
  }
}

TEST_CASE("streams that only share an operand do not wait for each other") {
  const Stream busy;
  const Stream other;
  const Vector<float> x = ones<float>(n);
  Scalar<float> s;
  Scalar<float> t;
  on(busy, [&] { s = sum(x); });
  on(other, [&] { t = sum(x); });
  keep_busy(busy);
  on(busy, [&] { s = sum(x); });
  on(other, [&] {
    t = sum(x);
    CHECK(t.value() == n);
  });
  CHECK(is_busy(busy));
  busy.wait();
  CHECK(!is_busy(busy));
}

TEST_CASE("a loop with Scalars never waits for the host") {
  const OwnStream own;
  const Scope scope{own.stream};
  const Matrix<float> A = 2 * eye<float>(64);
  const Vector<float> p = ones<float>(64);
  Matrix<float> C(64, 64);
  Vector<float> x(64);
  const auto statements = [&] {
    x += (dot(p, p) / dot(p, A * p)) * p;
    C = sum(x) * A * A + norm(p) * C;
  };
  statements();
  keep_busy(own.stream);
  statements();
  CHECK(is_busy(own.stream));
  CHECK(x.at(0) == 1);
  CHECK(C.at(0, 0) == 64 * 4 + 8 * 128);
}

TEST_CASE("an array outlives the stream that wrote it") {
  Vector<float> x(n);
  const Vector<float> constant = ones<float>(n);
  for (int round = 0; round < 40; ++round) {
    const OwnStream own;
    on(own.stream, [&] { x += constant; });
  }
  CHECK(all_of(x == 40));
}

TEST_CASE("a graph replays on the current stream") {
  const OwnStream busy;
  const OwnStream other;
  Vector<float> x(n);
  const Graph step = capture([&] { x = x.reversed() + mean(x) + 1; });
  keep_busy(busy.stream);
  on(busy.stream, step);
  on(other.stream, step);
  CHECK(is_busy(other.stream));
  CHECK(all_of(x == 3));
}

TEST_CASE("threads on their own streams share operands") {
  const Matrix<float> A = ones<float>(512, 512);
  std::array<float, 8> results{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (float& result : results) {
      threads.emplace_back([&] {
        const Scope scope{Stream()};
        Scalar<float> total;
        for (int round = 0; round < 50; ++round) {
          total += mean(A * A) + real(max(abs(dft(A.col(0)))));
        }
        result = total.value();
      });
    }
  }
  CHECK(std::ranges::count(results, 50 * 1024) == 8);
}

TEST_CASE("a capture keeps to one device") {
  Vector<float> on_gpu{1};
  Vector<float> on_cpu({1}, Device::cpu());
  CHECK_ERROR(capture([&] { on_gpu = on_cpu; }), DeviceError, "[capture]", "cpu", "gpu:0");
  CHECK_ERROR(capture([&] { fuse(assign(on_gpu, 0), assign(on_cpu, 0)); }), DeviceError,
              "one device");
  CHECK_ERROR(Stream(cudaStreamPerThread), DeviceError, "cudaStreamPerThread");
}

}  // TEST_SUITE("streams")
