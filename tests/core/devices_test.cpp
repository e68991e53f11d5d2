// Choosing a device, and moving between the CPU and the default one.
#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("devices") {

using Floats = std::vector<float>;

TEST_CASE("a scope sets the default device") {
  const Device outer = default_device();
  {
    const Scope scope{Device::cpu()};
    CHECK(Matrix<float>(1, 1).device() == Device::cpu());
    CHECK(Matrix<float>(1, 1, outer).device() == outer);
  }
  CHECK(Vector<float>{1}.device() == outer);
}

TEST_CASE("a missing GPU is an error") {
  const Device missing = Device::gpu(gpu_count());
  CHECK_ERROR(Matrix<float>(1, 1, missing), DeviceError, "there is no gpu:");
  CHECK_ERROR(Scope{missing}, DeviceError, "there is no gpu:");
  CHECK_ERROR(Device::gpu(-1), DeviceError, "-1");
}

TEST_CASE("a new array takes the right side's device, and an old one keeps its own") {
  const Vector<float> on_cpu({1, 2}, Device::cpu());
  const Vector<float> constructed = 2 * on_cpu;
  Vector<float> unset;
  unset = 2 * on_cpu;
  Scalar<float> s;
  s = on_cpu.t() * on_cpu;
  Vector<float> old(5);
  old = on_cpu;
  CHECK(constructed.device() == Device::cpu());
  CHECK(unset.device() == Device::cpu());
  CHECK(s.device() == Device::cpu());
  CHECK(old.device() == default_device());
  unset = old;
  CHECK(unset.device() == Device::cpu());
  CHECK(listed(unset) == Floats{1, 2});
}

TEST_CASE("uploads and downloads between any layouts and strides") {
  for (int mix = 0; mix < 4; ++mix) {
    Floats host{1, 2, 3, 4, 5, 6, 7, 8, 9};
    const auto mine = matrix_view(host.data(), 3, 3, layouts[mix % 2]);
    Matrix<float> M(4, 4, layouts[mix / 2]);
    M.block(1, 1, 2, 3) = mine.block(1, 0, 2, 3);
    CHECK(listed(M.block(1, 1, 2, 3)) == listed(mine.block(1, 0, 2, 3)));
    CHECK(M.at(3, 3) == 0);

    mine.col(0).reversed() = M.col(2).segment(0, 3);
    CHECK(listed(mine.col(0)) == Floats{M.at(2, 2), 5, 0});
    Matrix<cfloat> Z(3, 3);
    Z = mine;
    CHECK(Z.at(1, 1) == cfloat(5));
    CHECK(mine.to(default_device()).layout() == mine.layout());
  }
  synchronize();
}

}  // TEST_SUITE("devices")
