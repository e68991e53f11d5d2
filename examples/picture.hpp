// How the examples save a matrix as a PGM picture.
#pragma once

#include <lazuli/lazuli.hpp>

#include <fstream>

// From 0 for black to 255 for white.
inline void write_picture(const std::string& path, const lazuli::Matrix<float>& greys) {
  const std::vector<float> levels = greys.to_host(lazuli::row_major);
  std::ofstream file(path, std::ios::binary);
  file << "P5\n" << greys.cols() << ' ' << greys.rows() << "\n255\n";
  for (const float level : levels) {
    file.put(static_cast<char>(std::lround(level)));
  }
  file.close();
  if (!file) {
    throw std::runtime_error("cannot write " + path);
  }
}
