// Elementary functions of floats, in the instructions of A2, whose only transcendental ones are exp and ln.
#pragma once

#include "library/formula.h"

namespace tilewright::library {

inline constexpr double kLn2 = 0.693147180559945309;
inline constexpr double kLn10 = 2.302585092994045684;

Value sin(Value x);
Value cos(Value x);
Value tan(Value x);
Value asin(Value x);
Value acos(Value x);
Value atan(Value x);
Value sinh(Value x);
Value cosh(Value x);
Value tanh(Value x);
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);
Value erf(Value x);
Value erfc(Value x);
Value lgamma(Value x);
Value digamma(Value x);
Value power(Value x, Value y);
Value fmod(Value x, Value y);

}  // namespace tilewright::library
