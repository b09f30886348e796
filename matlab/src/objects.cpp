#include "objects.hpp"

#include <octave-config.h>
// Octave's other headers need that one first.
#include <mxarray.h>
#include <ov-class.h>
#include <ov-uint64.h>
#include <ov.h>
#include <parse.h>

#include <memory>

namespace ambidex::matlab {
namespace {

/// A number that frees its array. Copies of an object share it, by the interpreter's own counting.
class Owner : public octave_uint64_scalar {
 public:
  Owner(std::uint64_t number, void (*release)(std::uint64_t))
      : octave_uint64_scalar(number), handle(number), release_(release) {}
  ~Owner() override { release_(handle); }
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;

  const std::uint64_t handle;

 private:
  void (*release_)(std::uint64_t);
};

class Object : public octave_class {
 public:
  explicit Object(const octave_map& fields) : octave_class(fields, "gpuArray", std::list<std::string>()) {}
  octave_base_value* clone() const override { return new Object(map_value()); }

  /// `switch` compares with `eq`, and then reads the result through this, not through a method. An ordinary
  /// object would match no case.
  octave_value reshape(const dim_vector& /*column*/) const override {
    const octave_value values = octave::feval("ambidex_mex", ovl("gather", octave_value(clone())), 1)(0);
    return values.reshape(dim_vector(values.numel(), 1));
  }
};

}  // namespace

std::optional<std::uint64_t> handle_in_object(const void* array) {
  const auto* given = static_cast<const mxArray*>(array);
  if (given->get_class_id() != mxUNKNOWN_CLASS) return std::nullopt;
  const octave_value object = mxArray::as_octave_value(given);
  if (!object.isobject() || object.class_name() != "gpuArray") return std::nullopt;
  // An object that was loaded from a file owns nothing, and no array has the handle 0.
  const Cell field = object.map_value().contents("handle");
  const auto* owner = field.numel() == 1 ? dynamic_cast<const Owner*>(&field(0).get_rep()) : nullptr;
  return owner != nullptr ? owner->handle : 0;
}

void become_object(void* array, std::uint64_t handle, void (*release)(std::uint64_t)) {
  octave_map fields(dim_vector(1, 1));
  fields.setfield("handle", Cell(octave_value(new Owner(handle, release))));
  const octave_value object(new Object(fields));
  // The interpreter frees only the arrays that MEX made, so this one must keep its address.
  auto* place = static_cast<mxArray*>(array);
  std::destroy_at(place);
  new (place) mxArray(false, object);
}

}  // namespace ambidex::matlab
