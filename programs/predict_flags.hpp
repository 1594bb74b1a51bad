#pragma once

#include <optional>
#include <string>
#include <vector>

struct PredictFlags {
  std::string model;
  std::string points;
  std::string out;
  std::vector<std::string> columns;
  bool gradient = false;
  bool laplacian = false;
  /// Set if the program should only print `message`: the help, or what is wrong.
  std::optional<int> exit_status;
  std::string message;
};

[[nodiscard]] PredictFlags parse(int argc, char** argv);
