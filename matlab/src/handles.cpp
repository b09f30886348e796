#include "handles.hpp"

#include <random>
#include <unordered_map>

#include "ambidex/interop.hpp"

namespace ambidex::matlab {
namespace {

/// How to get an array back from the one that took its memory.
struct Undo {
  Handle successor;
  Selection selection;
  Array values;
};

struct Entry {
  Value value;
  std::optional<Undo> undo = std::nullopt;
  Handle predecessor = 0;
};

/// Never destroyed: variables may be released while the process exits.
std::unordered_map<Handle, Entry>& entries() {
  static auto* all = new std::unordered_map<Handle, Entry>;
  return *all;
}

void rebuild(Entry& entry) {
  if (!entry.undo) return;
  Array array = entries().at(entry.undo->successor).value.array;
  write(array, entry.undo->selection, entry.undo->values);
  entry.value.array = std::move(array);
  entry.undo.reset();
}

/// Called before an array changes or goes, so that no Undo depends on another.
void rebuild_predecessor(const Entry& entry) {
  const auto found = entries().find(entry.predecessor);
  if (found != entries().end()) rebuild(found->second);
}

Entry& entry_of(Handle handle) {
  const auto found = entries().find(handle);
  if (found == entries().end())
    throw StaleHandle("this gpuArray's data no longer exists. Gather what you need before a reset");
  rebuild(found->second);
  return found->second;
}

}  // namespace

Handle keep(Value value) {
  static Handle last = Handle{std::random_device()()} << 31;
  value.number.reset();
  entries().emplace(++last, Entry{std::move(value)});
  return last;
}

const Value& look_up(Handle handle) { return entry_of(handle).value; }

const Value* peek(Handle handle) {
  const auto found = entries().find(handle);
  return found == entries().end() ? nullptr : &found->second.value;
}

double bytes_held() {
  double total = 0;
  for (const auto& [handle, entry] : entries()) {
    const Array& x = entry.value.sparse ? entry.value.sparse->data() : entry.value.array;
    if (!entry.undo) total += static_cast<double>(x.size()) * static_cast<double>(itemsize(x.dtype()));
  }
  return total;
}

void release(Handle handle) {
  const auto found = entries().find(handle);
  if (found == entries().end()) return;
  rebuild_predecessor(found->second);
  entries().erase(found);
}

void release_all() { entries().clear(); }

void evaluate_all() {
  std::vector<Array> arrays;
  for (const auto& [handle, entry] : entries()) {
    if (!entry.undo) arrays.push_back(entry.value.sparse ? entry.value.sparse->data() : entry.value.array);
  }
  eval(arrays);
}

void write(Array& target, const Selection& selection, const Array& values) {
  if (target.shape() == selection.shape) return target.set(selection.indices, values);
  target.set_where([&](const Array& all) { return reshape(all, selection.shape).get(selection.indices); },
                   values);
}

Handle overwrite(Handle handle, const Selection& selection, const Array& values) {
  Entry& old = entry_of(handle);
  rebuild_predecessor(old);
  Array overwritten = copy(reshape(old.value.array, selection.shape).get(selection.indices));
  eval(overwritten);
  write(old.value.array, selection, values);
  const Handle successor = keep(std::exchange(old.value.array, {}));
  entries().at(successor).predecessor = handle;
  old.undo = Undo{successor, selection, std::move(overwritten)};
  return successor;
}

}  // namespace ambidex::matlab
