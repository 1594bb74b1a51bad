// deserter return|throw|save|stick|die RANK
//
// One rank strays while the others train: it returns from main, throws past main, makes a
// collective call of its own, or hangs or is killed in mid-training. The job must end, and fail.
#include <csignal>
#include <stdexcept>
#include <string>
#include <vector>

#include <unistd.h>

#include "support/problems.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace pinn::test;      // NOLINT(google-build-using-namespace)
  const std::vector<std::string> arguments(argv, argv + argc);
  const pinn::Runtime runtime({.threads = 1});
  pinn::Model model = compiled(problem_with(), {}, quiet, runtime);
  const std::string way = runtime.rank() == std::stoi(arguments.at(2)) ? arguments.at(1) : "";
  if (way == "return") return 0;
  if (way == "throw") throw std::runtime_error("deserted");
  if (way == "save") model.save("deserter.h5");
  const auto stray = [&](pinn::Step&) {
    if (way == "stick") pause();
    if (way == "die") std::raise(SIGKILL);
  };
  model.train({.iterations = 10, .callbacks = {stray}});
}
