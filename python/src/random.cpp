// What ambidex/random.py wraps. Each function takes the generator's seed and offset first.
#include "bind.hpp"

namespace ambidex::python {
namespace {

using random::Generator;

/// `Method` of a generator that lives for one call.
template <class... Parameters>
struct Drawing {
  template <Array (Generator::*Method)(const Shape&, Parameters...)>
  static Array with(std::uint64_t seed, std::uint64_t offset, const Shape& shape, Parameters... parameters) {
    return (Generator(seed, offset).*Method)(shape, std::move(parameters)...);
  }
};

}  // namespace

void bind_random(nb::module_& module) {
  using Standard = Drawing<DType>;
  using OfTwo = Drawing<Operand, Operand, DType>;
  module.def("_bits", bound(Standard::with<&Generator::bits>));
  module.def("_standard_uniform", bound(Standard::with<&Generator::uniform>));
  module.def("_standard_normal", bound(Standard::with<&Generator::normal>));
  module.def("_uniform", bound(OfTwo::with<&Generator::uniform>));
  module.def("_normal", bound(OfTwo::with<&Generator::normal>));
  module.def("_gamma", bound(OfTwo::with<&Generator::gamma>));
  module.def("_exponential", bound(Drawing<Operand, DType>::with<&Generator::exponential>));
  module.def("_integers", bound(Drawing<Operand, Operand, DType, bool>::with<&Generator::integers>));
  module.def("_poisson_draws", bound(Drawing<Operand>::with<&Generator::poisson>));
  module.def("_binomial", bound(Drawing<Operand, Operand>::with<&Generator::binomial>));
  module.def("_permutation", [](std::uint64_t seed, std::uint64_t offset, std::int64_t count) {
    return compute(false, [&] { return Generator(seed, offset).permutation(count); });
  });
}

}  // namespace ambidex::python
