// The whole public interface of Ambidex.
#pragma once

#include "ambidex/array.hpp"
#include "ambidex/creation.hpp"
#include "ambidex/device.hpp"
#include "ambidex/dtype.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/error.hpp"
#include "ambidex/interop.hpp"
#include "ambidex/io.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/scalar.hpp"
#include "ambidex/shape.hpp"
