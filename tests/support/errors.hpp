#pragma once

#include <exception>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

namespace pinn::test {

/// Whether `action` throws an exception whose message has `part` in it.
template <class Action>
testing::AssertionResult refuses(const Action& action, std::string_view part) {
  try {
    static_cast<void>(action());
  } catch (const std::exception& error) {
    if (std::string_view(error.what()).find(part) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the error was: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace pinn::test

#define EXPECT_REFUSED(expression, part) \
  EXPECT_TRUE(pinn::test::refuses([&] { return expression; }, part))
