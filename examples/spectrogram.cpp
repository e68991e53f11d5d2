// Draws the spectrogram of a rising tone in noise, as a PGM picture: spectrogram [picture.pgm]
#include "picture.hpp"

#include <iostream>
#include <numbers>

using namespace lazuli;

namespace {

constexpr Index window = 512;
constexpr Index hop = window / 2;
constexpr Index frames = 600;
constexpr Index samples = hop * (frames + 1);
constexpr double pi = std::numbers::pi;

}  // namespace

int main(int argc, char** argv) try {
  // Its frequency rises evenly from 0 to half the sampling rate.
  const auto t = linspace<double>(0, samples - 1, samples);
  const Vector<float> sound =
      cast<float>(sin(pi / 2 / samples * t % t)) + 0.05 * randn<float>(samples);

  const auto X = matrix_view(sound.data(), window, frames, col_major, hop);  // they overlap
  const Vector<float> hann = pow(sin(pi * linspace<float>(0, 1, window)), 2);

  // On a GPU, one kernel.
  const auto formula = 10 * log10(pow(abs(rdft(X % each_col(hann), per_col)), 2));
  Matrix<float> decibels;
  std::cout << explain(decibels, formula);
  decibels = formula;

  // The loudest 60 dB. Frequency rises down the picture.
  const Matrix<float> picture = 255 * max(1 + (decibels - max(decibels)) / 60, 0);
  const std::string path = argc > 1 ? argv[1] : "spectrogram.pgm";
  write_picture(path, picture);

  const auto tone = linspace<float>(1, frames, frames) * (float{hop} / (frames + 1));
  const float worst = max(abs(argmax(decibels, per_col) - tone)).value();
  std::cout << "Wrote " << path << ". The loudest bin is at most " << worst << " from the tone.\n";
  return worst <= 1.5 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
