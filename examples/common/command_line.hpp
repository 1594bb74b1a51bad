#pragma once

#include <optional>
#include <string>
#include <vector>

#include "example.hpp"

namespace example {

struct CommandLine {
  Flags flags;
  /// Set if the program should only print `message`: the help, or what is wrong.
  std::optional<int> exit_status;
  std::string message;
};

[[nodiscard]] CommandLine parse(const std::string& name, std::vector<std::string> arguments,
                                const Flags& defaults);

}  // namespace example
