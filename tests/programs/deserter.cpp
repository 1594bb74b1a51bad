// deserter return|throw|save RANK
//
// One rank strays while the others train: it returns from main, throws past main, or makes a
// collective call of its own. The job must end, and fail.
#include <stdexcept>
#include <string>
#include <vector>

#include "support/problems.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace pinn::test;      // NOLINT(google-build-using-namespace)
  const std::vector<std::string> arguments(argv, argv + argc);
  const pinn::Runtime runtime({.threads = 1});
  pinn::Model model = compiled(problem_with(), {}, quiet, runtime);
  if (runtime.rank() == std::stoi(arguments.at(2))) {
    if (arguments.at(1) == "return") return 0;
    if (arguments.at(1) == "throw") throw std::runtime_error("deserted");
    model.save("deserter.h5");
  }
  model.train({.iterations = 10});
}
