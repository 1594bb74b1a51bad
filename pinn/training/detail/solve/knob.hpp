#pragma once
#include <cstdlib>
namespace pinn::detail {
inline double knob(const char* name, double usual) {
  const char* v = std::getenv(name);
  return v ? std::atof(v) : usual;
}
}
