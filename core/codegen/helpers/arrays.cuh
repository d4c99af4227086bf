// SPDX-License-Identifier: MIT-0
// Tuples and array views for generated code. NVRTC compiles these with no headers.

// section Tuple
template <class T, int N>
struct Tuple {
    T item[N];

    __device__ T operator[](int index) const { return item[index]; }
};

// section View
struct Borrowed {};

// An array that lies elsewhere. Strides count elements.
template <class T, int Rank, class Index = int, class Owner = Borrowed>
struct View {
    T* data;
    Index shape[Rank > 0 ? Rank : 1];
    Index stride[Rank > 0 ? Rank : 1];
    Owner owner;

    __device__ T& operator[](Index index) const { return data[index * stride[0]]; }

    template <class... Indices>
    __device__ T& operator()(Indices... indices) const
    {
        Index offset = 0, axis = 0;
        ((offset += Index(indices) * stride[axis++]), ...);
        return data[offset];
    }

    template <class U, class OtherIndex, class OtherOwner>
    __device__ operator View<U, Rank, OtherIndex, OtherOwner>() const
    {
        View<U, Rank, OtherIndex, OtherOwner> other{data, {}, {}, owner};
        for (int axis = 0; axis != Rank; ++axis) {
            other.shape[axis] = shape[axis];
            other.stride[axis] = stride[axis];
        }
        return other;
    }
};

// section row_major
template <class Index = int, class T, class... Extents>
__device__ View<T, sizeof...(Extents), Index> row_major(T* data, Extents... extents)
{
    View<T, sizeof...(Extents), Index> view{data, {Index(extents)...}};
    Index step = 1;
    for (int axis = int(sizeof...(Extents)) - 1; axis >= 0; step *= view.shape[axis--])
        view.stride[axis] = step;
    return view;
}

// section subarray
// What is left when one axis is fixed at an index.
template <int Axis, class T, int Rank, class Index, class Owner>
__device__ View<T, Rank - 1, Index, Owner> subarray(const View<T, Rank, Index, Owner>& view, long long index)
{
    View<T, Rank - 1, Index, Owner> rest{view.data + Index(index) * view.stride[Axis], {}, {}, view.owner};
    for (int axis = 0; axis != Rank - 1; ++axis) {
        rest.shape[axis] = view.shape[axis + (axis >= Axis)];
        rest.stride[axis] = view.stride[axis + (axis >= Axis)];
    }
    return rest;
}

// section before_first
constexpr long long before_first = -0x7fffffffffffffffll - 1;

// section after_last
constexpr long long after_last = 0x7fffffffffffffffll;

// section slice
// Python's start:stop:step along one axis.
template <int Axis, class T, int Rank, class Index, class Owner>
__device__ View<T, Rank, Index, Owner> slice(View<T, Rank, Index, Owner> view, long long start, long long stop,
                                             long long step = 1)
{
    const SliceBounds bounds = slice_bounds(start, stop, step, view.shape[Axis]);
    view.data += Index(bounds.start) * view.stride[Axis];
    view.shape[Axis] = Index(bounds.length);
    view.stride[Axis] = Index((unsigned long long)view.stride[Axis] * step);
    return view;
}

// section Unaligned
// A field of a packed record, which may lie at any address.
template <class T>
struct Unaligned {
    unsigned char bytes[sizeof(T)];

    __device__ operator T() const
    {
        T content;
        memcpy((void*)&content, bytes, sizeof(T));
        return content;
    }
    __device__ void operator=(T content) { memcpy(bytes, (const void*)&content, sizeof(T)); }
};

// section bit_cast
template <class To, class From>
__device__ To bit_cast(From from)
{
    To to;
    memcpy((void*)&to, (const void*)&from, sizeof(To));
    return to;
}

// section Word
// The type that moves so many bytes in one instruction.
template <int Bytes> struct Word;
template <> struct Word<1> { using type = unsigned char; };
template <> struct Word<2> { using type = unsigned short; };
template <> struct Word<4> { using type = unsigned; };
template <> struct Word<8> { using type = unsigned long long; };
template <> struct Word<16> { using type = uint4; };

// section as_word
template <int N = 1, class T>
__device__ typename Word<N * sizeof(T)>::type* as_word(const T* address)
{
    return (typename Word<N * sizeof(T)>::type*)address;
}

// section to_word
template <class T>
__device__ typename Word<sizeof(T)>::type to_word(T content)
{
    return bit_cast<typename Word<sizeof(T)>::type>(content);
}

// section load_vector
template <int N, class T>
__device__ Tuple<T, N> load_vector(const T* address)
{
    return bit_cast<Tuple<T, N>>(*as_word<N>(address));
}

// section store_vector
template <class T, int N>
__device__ void store_vector(T* address, Tuple<T, N> items)
{
    *as_word<N>(address) = to_word(items);
}
