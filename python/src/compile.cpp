// What ambidex/_compile.py builds on. The arguments of a recording are the arrays that own their values.
#include <nanobind/stl/optional.h>

#include "bind.hpp"
#include "numpy/ndarray.hpp"

namespace ambidex::python {
namespace {

std::vector<ArrayObject*> objects_of(const nb::list& arrays) {
  std::vector<ArrayObject*> objects;
  objects.reserve(arrays.size());
  for (const nb::handle array : arrays) objects.push_back(&own_array(array));
  return objects;
}

/// The owners hold the recorder's copies until `close`, and so every view of them shows those.
class OwnersRecorder {
 public:
  explicit OwnersRecorder(nb::list owners) : owners_(std::move(owners)) {
    ArrayObject::change_values(objects_of(owners_), [&](std::span<Array* const> values) {
      for (const Array* value : values) originals_.push_back(*value);
      const std::span<Array> copies = recorder_.emplace(originals_).arguments();
      for (std::size_t i = 0; i < values.size(); ++i) *values[i] = std::move(copies[i]);
    });
  }

  ArrayObject number(Given<Scalar> value, Given<std::optional<DType>> dtype) {
    if (!recorder_) throw CompileError("compile: a number from a recording is used after that has ended");
    return ArrayObject(recorder_->number(value.get(), dtype.get()));
  }

  Recording finish(const nb::list& result_owners) {
    std::vector<Array> results;
    for (const ArrayObject* owner : objects_of(result_owners)) results.push_back(owner->whole());
    Recording recording;
    ArrayObject::change_values(objects_of(owners_), [&](std::span<Array* const> values) {
      const std::span<Array> last = recorder_.value().arguments();
      for (std::size_t i = 0; i < values.size(); ++i) last[i] = *values[i];
      recording = recorder_->finish(results);
    });
    return recording;
  }

  void close() {
    ArrayObject::change_values(objects_of(owners_), [&](std::span<Array* const> values) {
      recorder_.reset();
      for (std::size_t i = 0; i < originals_.size(); ++i) *values[i] = std::move(originals_[i]);
      originals_.clear();
    });
  }

 private:
  nb::list owners_;
  std::vector<Array> originals_;
  std::optional<Recorder> recorder_;
};

nb::object replay(const Recording& recording, const nb::list& owners, const nb::list& given_numbers) {
  std::vector<Scalar> numbers;
  for (const nb::handle number : given_numbers) numbers.push_back(convert<Scalar>(number));
  std::optional<std::vector<Array>> results;
  ArrayObject::change_values(objects_of(owners), [&](std::span<Array* const> values) {
    results = recording.replay(values, numbers);
  });
  return results ? nb::object(to_result(std::move(*results))) : nb::none();
}

/// All that `x` is apart from its owner's elements, in a form that can be hashed.
nb::tuple cut_of(nb::handle x) {
  const ArrayObject& array = own_array(x);
  const Window window = array.window();
  std::vector<std::int64_t> words = {static_cast<int>(array.part()), array.is_writable() ? 1 : 0,
                                     window.offset(), std::ssize(window.shape())};
  for (const Shape* list : {&window.shape(), &window.strides(), &array.whole().shape()})
    words.insert(words.end(), list->begin(), list->end());
  words.push_back(static_cast<int>(array.whole().dtype()));
  return nb::make_tuple(x.type(), nb::bytes(words.data(), words.size() * sizeof(std::int64_t)));
}

/// The array that `cut_of` described: a view of `owner`, or else an array that takes its place.
nb::object with_cut(nb::handle owner, const nb::tuple& cut, bool is_view) {
  const auto bytes = nb::cast<nb::bytes>(cut[1]);
  std::vector<std::int64_t> words(bytes.size() / sizeof(std::int64_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  const auto rank = static_cast<std::size_t>(words.at(3));
  const std::span<const std::int64_t> lists = std::span(words).subspan(4);
  const Array value = own_array(owner).whole();
  const Window all(value.shape());
  Window window = all.strided(Shape(lists.first(rank)), Shape(lists.subspan(rank, rank)), words[2]);
  ArrayObject array = is_view ? ArrayObject::view(owner, static_cast<Part>(words[0])) : ArrayObject(value);
  if (is_view || window != all) array.show(std::move(window));
  if (words[1] == 0) array = std::move(array).read_only();
  const bool is_ndarray = nb::handle(cut[0]).is(reinterpret_cast<PyObject*>(Ndarray::type));
  return is_ndarray ? to_ndarray(std::move(array)) : nb::cast(std::move(array));
}

}  // namespace

void bind_compile(nb::module_& module) {
  nb::class_<Recording>(module, "_Recording")
      .def("replay", replay,
           nb::sig("def replay(self, owners: list[typing.Any], numbers: list[typing.Any], /) -> typing.Any"));
  nb::class_<OwnersRecorder>(module, "_Recorder")
      .def(nb::init<nb::list>(), nb::sig("def __init__(self, owners: list[typing.Any], /) -> None"))
      .def("number", &OwnersRecorder::number, "value"_a, "dtype"_a.none())
      .def("finish", &OwnersRecorder::finish,
           nb::sig("def finish(self, owners: list[typing.Any], /) -> _Recording"))
      .def("close", &OwnersRecorder::close);
  module.def("_is_recording", is_recording);
  module.def("_is_weak", [](nb::handle x) { return is_weak(own_array(x).whole()); });
  module.def("_cut", cut_of, nb::sig("def _cut(x: object, /) -> tuple[type, bytes]"));
  module.def(
      "_with_cut", with_cut,
      nb::sig("def _with_cut(owner: object, cut: tuple[type, bytes], is_view: bool, /) -> typing.Any"));
}

}  // namespace ambidex::python
