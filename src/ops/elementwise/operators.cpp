#include "ambidex/elementwise.hpp"

namespace ambidex {

Array operator+(Operand x) { return positive(std::move(x)); }
Array operator-(Operand x) { return negative(std::move(x)); }
Array operator~(Operand x) { return bitwise_invert(std::move(x)); }
Array operator!(Operand x) { return logical_not(std::move(x)); }

Array operator+(Operand a, Operand b) { return add(std::move(a), std::move(b)); }
Array operator-(Operand a, Operand b) { return subtract(std::move(a), std::move(b)); }
Array operator*(Operand a, Operand b) { return multiply(std::move(a), std::move(b)); }
Array operator/(Operand a, Operand b) { return divide(std::move(a), std::move(b)); }
Array operator%(Operand a, Operand b) { return remainder(std::move(a), std::move(b)); }
Array operator&(Operand a, Operand b) { return bitwise_and(std::move(a), std::move(b)); }
Array operator|(Operand a, Operand b) { return bitwise_or(std::move(a), std::move(b)); }
Array operator^(Operand a, Operand b) { return bitwise_xor(std::move(a), std::move(b)); }
Array operator==(Operand a, Operand b) { return equal(std::move(a), std::move(b)); }
Array operator!=(Operand a, Operand b) { return not_equal(std::move(a), std::move(b)); }
Array operator<(Operand a, Operand b) { return less(std::move(a), std::move(b)); }
Array operator<=(Operand a, Operand b) { return less_equal(std::move(a), std::move(b)); }
Array operator>(Operand a, Operand b) { return greater(std::move(a), std::move(b)); }
Array operator>=(Operand a, Operand b) { return greater_equal(std::move(a), std::move(b)); }

Array& operator+=(Array& a, Operand b) { return assign(a, add(a, std::move(b))); }
Array& operator-=(Array& a, Operand b) { return assign(a, subtract(a, std::move(b))); }
Array& operator*=(Array& a, Operand b) { return assign(a, multiply(a, std::move(b))); }
Array& operator/=(Array& a, Operand b) { return assign(a, divide(a, std::move(b))); }
Array& operator%=(Array& a, Operand b) { return assign(a, remainder(a, std::move(b))); }
Array& operator&=(Array& a, Operand b) { return assign(a, bitwise_and(a, std::move(b))); }
Array& operator|=(Array& a, Operand b) { return assign(a, bitwise_or(a, std::move(b))); }
Array& operator^=(Array& a, Operand b) { return assign(a, bitwise_xor(a, std::move(b))); }

}  // namespace ambidex
