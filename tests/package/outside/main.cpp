#include <ambidex/ambidex.hpp>

namespace ax = ambidex;

int main() { ax::save("inverse.csv", ax::linalg::inv(ax::asarray({{0.0, 2.0}, {4.0, 0.0}}))); }
