// Where an example keeps its large arrays. With ON_RANKS, they are split over those of an MPI job.
#pragma once

#ifdef ON_RANKS
#include <lazuli/mpi.hpp>
#else
#include <lazuli/lazuli.hpp>
#endif

#include <iostream>

#ifdef ON_RANKS
class Placement {
 public:
  // Every rank takes part in printing an array, but one copy is enough to read.
  Placement() { std::cout.setstate(group_.rank() == 0 ? std::ios::goodbit : std::ios::failbit); }

  [[nodiscard]] lazuli::Device device() const { return group_.split(); }

 private:
  lazuli::Group group_;
};
#else
class Placement {
 public:
  [[nodiscard]] lazuli::Device device() const { return device_; }

 private:
  lazuli::Device device_ = lazuli::default_device();
};
#endif
