#include "array_object.hpp"

namespace ambidex::python {
namespace {

/// Another array over the memory of a borrowed one. Nothing else shares it, so writes to it stay in place
/// even while other threads and operands read the original.
Array alias_of(const Array& borrowed) {
  Memory memory = inspect(borrowed, borrowed.device());
  memory.writable = true;
  return borrow(memory);
}

}  // namespace

ArrayObject* as_array_object(nb::handle object) {
  static const auto* const type = reinterpret_cast<PyTypeObject*>(nb::type<ArrayObject>().ptr());
  if (Py_TYPE(object.ptr()) != type) return nullptr;
  if (!nb::inst_ready(object)) throw DTypeError("the array was never initialised. Make one with asarray");
  return nb::inst_ptr<ArrayObject>(object);
}

ArrayObject ArrayObject::over(const Memory& memory) {
  ArrayObject array([&] {
    const Call call(memory.device == Device::cpu);
    return borrow(memory);
  }());
  array.writable_ = memory.writable;
  array.foreign_ = true;
  return array;
}

ArrayObject ArrayObject::view(nb::handle source, Window window) {
  const ArrayObject& from = *nb::inst_ptr<ArrayObject>(source);
  ArrayObject array{Array()};
  array.parent_ = from.window_ ? from.parent_ : nb::borrow(source);
  array.writable_ = from.writable_ && !window.repeats();
  array.window_ = std::move(window);
  return array;
}

ArrayObject& ArrayObject::owner() const {
  return window_ ? *nb::inst_ptr<ArrayObject>(parent_) : const_cast<ArrayObject&>(*this);
}

const Array& ArrayObject::settled_value() const {
  while (changing_thread_ != 0) {
    // Only a fork from within a call, as by a signal handler, does not wait for other threads' writes.
    if (changing_generation_ != fork_generation())
      throw std::runtime_error("the array was being written when this process was forked");
    if (changing_thread_ == PyThread_get_thread_ident()) {
      throw std::runtime_error("a signal or warning handler used an array while that was being written");
    }
    yield_gil();
  }
  return value_;
}

template <class Change>
void ArrayObject::exclusively(bool small, const Change& change) {
  ArrayObject& root = owner();
  for (root.settled_value(); must_wait_for_fork(); root.settled_value()) yield_gil();
  root.changing_thread_ = PyThread_get_thread_ident();
  root.changing_generation_ = fork_generation();
  try {
    const Call call(small);
    change(root.value_);
  } catch (...) {
    root.changing_thread_ = 0;
    throw;
  }
  root.changing_thread_ = 0;
}

template <class Change>
void ArrayObject::write(bool small, const Change& change) {
  if (!writable_) throw ValueError("assignment: the array is read-only. Write to a copy of it");
  exclusively(small && is_small(whole()), [&](Array& root) {
    if (!is_borrowed(root)) return change(root);
    Array alias = alias_of(root);
    change(alias);
    if (!is_borrowed(alias)) {
      throw ValueError(
          "assignment: elements of this shared memory overlap each other. Write to a copy of it");
    }
  });
}

Array ArrayObject::value() const {
  if (!window_) return whole();
  const Array root = whole();
  const Call call(is_ready(root));
  return window_->read(root);
}

bool ArrayObject::coincides(const Window& part, const ArrayObject& other) const {
  return &owner() == &other.owner() && (other.window_ ? *other.window_ == part : other.window() == part);
}

bool ArrayObject::make_fit(const Window& part) {
  bool fits = false;
  exclusively(is_small(whole()), [&](Array& root) {
    fits = part.fits(root);
    if (fits || is_borrowed(root)) return;
    root = contiguous(root);
    fits = true;
  });
  return fits;
}

void ArrayObject::set(const std::vector<Index>& indices, Operand value, bool small) {
  write(small, [&](Array& root) {
    window_ ? window_->set(root, indices, std::move(value)) : root.set(indices, std::move(value));
  });
}

void ArrayObject::set(const Window& part, Operand value, bool small) {
  write(small, [&](Array& root) { part.set(root, {}, std::move(value)); });
}

void ArrayObject::update(const std::function<void(Array&)>& change, bool small) {
  write(small, [&](Array& root) {
    if (!window_) return change(root);
    Array part = window_->read(root);
    change(part);
    window_->set(root, {}, std::move(part));
  });
}

Memory ArrayObject::memory(Device side, bool shared, bool may_copy) {
  const bool foreign = owner().foreign_;
  const Window part = window();
  Memory memory;
  exclusively(side == Device::cpu && is_small(whole()), [&](Array& root) {
    const bool pinned_here = is_borrowed(root) && root.device() == side;
    const bool pinned_elsewhere = is_borrowed(root) && !pinned_here;
    // Memory that is on loan is lent again even to a reader, whose hold would otherwise count as sharing it.
    if (!foreign && !pinned_elsewhere && (pinned_here || (shared && writable_))) {
      memory = part.lend(root, side);
    } else {
      const Array shown = window_ ? part.read(root) : root;
      if (may_copy && window_) static_cast<void>(shown.device());  // Evaluates it, without moving it.
      memory = inspect(may_copy ? detached(shown) : shown, side);
    }
    memory.writable = shared && writable_ && !pinned_elsewhere;
  });
  return memory;
}

}  // namespace ambidex::python
