// How a generated kernel finds and moves its elements. NVRTC compiles this text after the constants
// `rank`, `lanes`, `vector_axis` and the type `Index`, which is 32 bits wide whenever that is enough.
// A thread works on packs of `lanes` neighbours along `vector_axis`.

using namespace ambidex;
using scalar::Complex;
using Long = long long;

constexpr int block_threads = 256;

/// One axis of the loop nest: its extent in steps of work, and a divider for it.
struct Axis {
  Long steps;
  unsigned multiplier;
  unsigned shift;

  Index divide(Index value) const {
    if constexpr (sizeof(Index) == 8) return value / steps;
    return static_cast<Index>(
        (__umulhi(static_cast<unsigned>(value), multiplier) + static_cast<unsigned>(value)) >> shift);
  }
};

struct Place {
  Index at[rank];
  int count;  ///< How many of the pack's lanes exist.
};

/// Sets the coordinates from `First` to below `Last`, in steps, from their row-major position.
template <int First, int Last>
void locate(Place& place, const Axis* axes, Index position) {
#pragma unroll
  for (int axis = Last - 1; axis > First; --axis) {
    const Index outer = axes[axis].divide(position);
    place.at[axis] = position - outer * static_cast<Index>(axes[axis].steps);
    position = outer;
  }
  place.at[First] = position;
}

/// Turns the step along the vector axis into the pack's first element.
inline void find_lanes(Place& place, Long vector_extent) {
  place.at[vector_axis] *= lanes;
  const Index left = static_cast<Index>(vector_extent) - place.at[vector_axis];
  place.count = lanes == 1 || left >= lanes ? lanes : static_cast<int>(left);
}

enum class Access {
  packed,    ///< A pack is consecutive and aligned, so one instruction moves it.
  repeated,  ///< All its lanes are the same element.
  strided,
  crosswise,  ///< Consecutive along the last axis but one.
  position,   ///< There is no memory: an element is its own offset.
  // These are shifted. Beyond the ends of an axis they read its other end, its nearest element, or zero.
  wrapped,
  clamped,
  zeroed,
};

template <class T>
struct Pack {
  T lane[lanes];
};

template <class T, Access How>
struct Stream {
  using Element = T;
  static constexpr Access access = How;
  union {
    T* data;
    Long origin;
  };
  static constexpr bool is_shifted =
      How == Access::wrapped || How == Access::clamped || How == Access::zeroed;
  /// A shifted stream also has two numbers for each axis: the index that the loop starts at, and the extent.
  Long strides[is_shifted ? 3 * rank : rank];

  template <class Offset = Index>
  Offset offset(const Place& place) const {
    Offset total = 0;
#pragma unroll
    for (int axis = 0; axis < rank; ++axis) {
      if (axis == vector_axis && How == Access::repeated) continue;
      total += place.at[axis] *
               (axis == vector_axis && How == Access::packed ? 1 : static_cast<Offset>(strides[axis]));
    }
    return total;
  }

  T shifted_element(Place place) const {
    bool is_inside = true;
#pragma unroll
    for (int axis = 0; axis < rank; ++axis) {
      const Index index = place.at[axis] + static_cast<Index>(strides[rank + 2 * axis]);
      const auto extent = static_cast<Index>(strides[rank + 2 * axis + 1]);
      is_inside = is_inside && index >= 0 && index < extent;
      if constexpr (How == Access::wrapped) {
        place.at[axis] = index < 0 ? index + extent : index < extent ? index : index - extent;
      } else {
        place.at[axis] = index < 0 ? 0 : index < extent ? index : extent - 1;
      }
    }
    return How != Access::zeroed || is_inside ? data[offset(place)] : T{};
  }

  T element(const Place& place) const {
    if constexpr (How == Access::position) {
      return origin + offset<Long>(place);
    } else if constexpr (is_shifted) {
      return shifted_element(place);
    } else {
      return data[offset(place)];
    }
  }

  struct alignas(sizeof(Pack<T>) < 16 ? sizeof(Pack<T>) : 16) Aligned {
    Pack<T> pack;
  };

  /// Lanes that do not exist repeat the first, so that whatever is computed from them is harmless.
  template <bool Full>
  Pack<T> load(const Place& place) const {
    if constexpr (Full && How == Access::packed)
      return reinterpret_cast<const Aligned*>(data + offset(place))->pack;
    Pack<T> pack;
#pragma unroll
    for (int i = 0; i < lanes; ++i) {
      Place own = place;
      own.at[vector_axis] += Full || i < place.count ? i : 0;
      pack.lane[i] = element(own);
    }
    return pack;
  }

  template <bool Full>
  void store(const Place& place, const Pack<T>& pack) const {
    if constexpr (Full && How == Access::packed) {
      *reinterpret_cast<Aligned*>(data + offset(place)) = {pack};
    } else {
#pragma unroll
      for (int i = 0; i < lanes; ++i) {
        Place own = place;
        own.at[vector_axis] += i;
        if (Full || i < place.count) data[offset(own)] = pack.lane[i];
      }
    }
  }
};

template <class T>
struct Table {
  const T* data;
  Long size;
};

template <class T>
union Constant {
  T value;
  Long room[2];
};

/// What every kernel's arguments start with. The host writes all of them as 64-bit words.
struct Nest {
  Axis axes[rank];
  Long vector_extent;
  Long count;  ///< Of the steps that threads share out: all of them, or a reduction's kept ones.
  // For a transposing map: the extent of the last axis but one.
  Long cross_extent;
  // For a reduction:
  Long depth;          ///< Steps along the reduced axes, or the rounds of a loop.
  Long along_shift;    ///< 2 to this power threads share each result.
  Long parts;          ///< So do this many blocks,
  char* partials;      ///< whose totals meet here
  unsigned* arrivals;  ///< once this counts them all. It is zero between launches.
};

/// The block's shared memory as a `T`. Its size is set at the launch.
template <class T>
T& shared() {
  extern __shared__ __align__(16) char shared_bytes[];
  return *reinterpret_cast<T*>(shared_bytes);
}

/// How a program takes the reciprocal square root of a float32 value. The kernel for pairs has another way.
struct PlainRoots {
  float rsqrt(float x) const { return scalar::rsqrt(x); }
};
