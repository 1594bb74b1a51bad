// load_model FILE: prints what a saved model without transforms gives at (0.25, 0.5).
#include <iomanip>
#include <iostream>

#include <pinn/io/files.hpp>

int main(int argc, char** argv) try {
  const pinn::Network network = pinn::load(argc > 1 ? argv[1] : "");
  std::cout << std::setprecision(17) << network.predict(pinn::Points{{0.25, 0.5}}).item<double>()
            << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
