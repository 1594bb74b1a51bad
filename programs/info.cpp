// pinn-info: what a program would run on, if it were started the same way.
#include <exception>
#include <iostream>

#include <pinn/distributed/devices.hpp>
#include <pinn/io/detail/hdf5.hpp>

int main(int argc, char** argv) try {
  const pinn::Runtime runtime;
  if (argc > 1) {
    const bool wants_help = std::string_view(argv[1]) == "--help";
    if (runtime.rank() != 0) return wants_help ? 0 : 2;
    (wants_help ? std::cout : std::cerr)
        << "usage: pinn-info\nLists each rank's host and devices, and the versions of the "
           "libraries. "
           "It takes no flags, but reads\nPINN_STRATEGY, PINN_BACKEND and PINN_DEVICES.\n";
    return wants_help ? 0 : 2;
  }
  const std::string inventory = pinn::inventory(runtime);
  if (runtime.rank() == 0) std::cout << inventory << ", " << pinn::detail::hdf5_version() << '\n';
} catch (const std::exception& error) {
  std::cerr << std::string("pinn-info: ") + error.what() + '\n';
  return 1;
}
