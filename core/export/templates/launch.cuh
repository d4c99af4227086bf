// SPDX-License-Identifier: MIT-0
// The host code behind exported C launchers.

// section Array
// A device array. Strides count elements.
struct Array {
    static constexpr int max_rank = 32;
    static constexpr int64_t narrow_limit = int64_t{1} << 30;

    const char* data = nullptr;
    int item_size = 0;
    int rank = 0;
    int64_t shape[max_rank] = {};
    int64_t strides[max_rank] = {};
    bool valid = true;

    Array() = default;
    // Null steps mean dense: row-major, or column-major if the layout is 'F'.
    Array(const void* first, int size, int axes, const int64_t* extents, const int64_t* steps, char layout = 'C')
        : data(static_cast<const char*>(first)), item_size(size)
    {
        valid = axes >= 0 && axes < max_rank && (axes == 0 || extents);
        rank = valid ? axes : 0;
        int64_t dense = 1;
        for (int i = 0; i < rank; ++i) {
            const int axis = layout == 'F' ? i : rank - 1 - i;
            shape[axis] = extents[axis];
            strides[axis] = steps ? steps[axis] : dense;
            dense *= extents[axis];
            valid = valid && extents[axis] >= 0;
        }
        valid = valid && (data || dense == 0);
    }

    int64_t size() const
    {
        int64_t count = 1;
        for (int axis = 0; axis < rank; ++axis)
            count *= shape[axis];
        return count;
    }

    // 'C' is dense and row-major, 'F' dense and column-major, 'A' anything.
    bool has_layout(char layout) const
    {
        int64_t dense = 1;
        for (int i = 0; layout != 'A' && i < rank; ++i) {
            const int axis = layout == 'F' ? i : rank - 1 - i;
            if (shape[axis] != 1 && strides[axis] != dense)
                return size() == 0;
            dense *= shape[axis];
        }
        return true;
    }

    // How many elements the array reaches beyond the first one, upwards (1) or downwards (-1).
    int64_t reach(int direction) const
    {
        int64_t sum = 0;
        for (int axis = 0; axis < rank; ++axis)
            sum += std::max<int64_t>((shape[axis] - 1) * strides[axis] * direction, 0);
        return sum;
    }

    // Whether 32-bit indices are enough.
    bool is_narrow() const { return size() <= narrow_limit && reach(1) + reach(-1) < narrow_limit; }

    // Whether `count` neighbours along the last axis can move together. With `whole`, no row may end inside a group.
    bool allows_vectors(int count, bool whole) const
    {
        if (count == 1)
            return true;
        const int last = rank - 1;
        return strides[last] == 1 && uintptr_t(data) % (count * item_size) == 0 && (!whole || shape[last] % count == 0) &&
               std::all_of(strides, strides + last, [count](int64_t stride) { return stride % count == 0; });
    }

    bool may_overlap(const Array& other) const
    {
        const auto starts_after = [](const Array& a, const Array& b) {
            return uintptr_t(a.data) - a.reach(-1) * a.item_size >= uintptr_t(b.data) + (b.reach(1) + 1) * b.item_size;
        };
        return size() != 0 && other.size() != 0 && !starts_after(*this, other) && !starts_after(other, *this);
    }
};

// section Arguments
// A kernel's arguments, in order.
class Arguments {
public:
    void value(const void* bytes, size_t size) { m_values.emplace_back(static_cast<const char*>(bytes), size); }
    template <class T>
    void value(T scalar)
    {
        value(&scalar, sizeof scalar);
    }

    // The pointer, the extents, and the strides unless the layout implies them.
    void array(const Array& array, char layout, bool wide)
    {
        const auto index = [&](int64_t number) { wide ? value(number) : value(static_cast<int>(number)); };
        value(array.data);
        std::for_each(array.shape, array.shape + array.rank, index);
        if (layout == 'A')
            std::for_each(array.strides, array.strides + array.rank, index);
    }

    cudaError_t launch(const void* kernel, dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream,
                       bool cooperative = false)
    {
        std::vector<void*> pointers;
        for (std::string& bytes : m_values)
            pointers.push_back(&bytes[0]);
        if (shared_bytes > 0) {
            const cudaError_t status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                            static_cast<int>(shared_bytes));
            if (status != cudaSuccess)
                return status;
        }
        return cooperative ? cudaLaunchCooperativeKernel(kernel, grid, block, pointers.data(), shared_bytes, stream)
                           : cudaLaunchKernel(kernel, grid, block, pointers.data(), shared_bytes, stream);
    }

private:
    std::vector<std::string> m_values;
};

// section given_or
// A geometry's three extents, in which 0 means 1, unless all are 0.
inline dim3 given_or(const unsigned* extents, dim3 fallback)
{
    if (!extents || (extents[0] | extents[1] | extents[2]) == 0)
        return fallback;
    return dim3(std::max(extents[0], 1u), std::max(extents[1], 1u), std::max(extents[2], 1u));
}

// section covering
// The grid that has a thread for each of x by y by z items.
inline dim3 covering(dim3 block, int64_t x, int64_t y = 1, int64_t z = 1)
{
    const auto blocks = [](int64_t items, unsigned threads) {
        return static_cast<unsigned>(std::min<int64_t>((items + threads - 1) / threads, UINT32_MAX));
    };
    return dim3(blocks(x, block.x), blocks(y, block.y), blocks(z, block.z));
}

// section has_shape
inline bool has_shape(const Array& array, std::initializer_list<int64_t> shape)
{
    return std::equal(shape.begin(), shape.end(), array.shape);
}

// section is_narrow_grid
// Whether 32 bits hold every thread's position, with a bit to spare.
inline bool is_narrow_grid(dim3 grid, dim3 block)
{
    return std::max({int64_t{grid.x} * block.x, int64_t{grid.y} * block.y, int64_t{grid.z} * block.z}) <=
           Array::narrow_limit;
}

// section Operand
// An input or output of an array function.
struct Operand {
    Array array;
    std::vector<int> core; // Each core dimension's number; equal numbers need equal extents.
    bool output = false;
    const void* scalar = nullptr; // Passed by value, in place of the array.
    size_t scalar_size = 0;

    Operand(const Array& view, std::vector<int> dimensions = {}, bool written = false)
        : array(view), core(std::move(dimensions)), output(written)
    {
    }
    Operand(const void* bytes, size_t size) : scalar(bytes), scalar_size(size) {}

    int loop_rank() const { return array.rank - static_cast<int>(core.size()); }
};

// section Variant
// One of the kernels that compute an array function.
struct Variant {
    const void* kernel;
    int rank;   // Of the loop.
    int vector; // Elements that move together.
    bool wide;  // Takes 64-bit indices.
    unsigned threads;
    int64_t items_per_block;
    const char* layouts; // Of each operand.
    std::vector<int> ranks;

    // If there are any, each array must lie like this, with any number of items.
    struct Arrangement {
        std::vector<int64_t> shape;
        std::vector<int64_t> strides;
    };
    std::vector<Arrangement> tuned_for;

    // The conditions and the launches of a kernel that is faster for some calls.
    struct Special {
        struct Side {
            int operand, axis; // With operand -1, the extent is 0.
            int64_t added, per_block;
        };
        struct Stride {
            size_t operand;
            int axis;
            int64_t stride;
        };
        struct Pass {
            const void* kernel;
            int64_t split; // If not 0, about so many blocks share all the items.
        };
        std::vector<Side> cover; // Its blocks cover these axes.
        bool transposed;         // Some input runs along the second last loop axis.
        int64_t longest;         // If not 0, every core extent is from 1 to this.
        int64_t most_items;      // If not 0.
        std::vector<Stride> strides;
        std::vector<Pass> passes; // If there are any, in place of the one kernel.
        std::vector<size_t> scratch_bytes;
    } special;
};

// section Axis
// One axis of a loop, with every operand's stride along it.
struct Axis {
    int64_t extent;
    std::vector<int64_t> strides;

    // As few axes as will do. Unless `key` is -1, they are first sorted by that operand's strides, largest first.
    static std::vector<Axis> merged(std::vector<Axis> axes, int key)
    {
        const auto reach = [key](const Axis& axis) { return axis.strides[key] ? std::abs(axis.strides[key]) : INT64_MAX; };
        if (key >= 0)
            std::stable_sort(axes.begin(), axes.end(), [&](const Axis& a, const Axis& b) { return reach(a) > reach(b); });
        std::vector<Axis> result;
        for (const Axis& axis : axes) {
            bool even = !result.empty();
            for (size_t i = 0; even && i < axis.strides.size(); ++i)
                even = result.back().strides[i] == axis.strides[i] * axis.extent;
            if (axis.extent != 1 && even)
                result.back() = {result.back().extent * axis.extent, axis.strides};
            else if (axis.extent != 1)
                result.push_back(axis);
        }
        return result;
    }
};

// section Loop
// The axes over which an array function repeats, with every operand's strides along them.
class Loop {
public:
    // Broadcasts to the shape of the last operand. Unless `ordered`, axes may be visited in any order.
    Loop(const std::vector<Operand>& operands, bool ordered) : m_operands(operands)
    {
        const Operand& last = operands.back();
        const int rank = last.loop_rank();
        for (const Operand& operand : operands) {
            const int own = operand.loop_rank();
            m_valid = m_valid && operand.array.valid && own >= 0 && (operand.output ? own == rank : own <= rank);
        }
        for (int axis = 0; m_valid && axis < rank; ++axis) {
            Axis next{last.array.shape[axis], {}};
            for (const Operand& operand : operands) {
                const int own = axis - rank + operand.loop_rank();
                const int64_t extent = own < 0 ? 1 : operand.array.shape[own];
                m_valid = m_valid && (extent == next.extent || (extent == 1 && !operand.output));
                next.strides.push_back(extent == 1 ? 0 : operand.array.strides[own]);
                m_valid = m_valid && !(operand.output && extent > 1 && next.strides.back() == 0 && last.array.size() > 0);
            }
            m_items *= next.extent;
            m_axes.push_back(next);
        }
        m_axes = Axis::merged(m_axes, ordered ? -1 : static_cast<int>(operands.size()) - 1);
    }

    bool valid() const { return m_valid; }
    int64_t items() const { return m_items; }

    int64_t blocks(const Variant& variant) const
    {
        int64_t count = variant.special.cover.empty() ? (m_items - 1) / variant.items_per_block + 1 : 1;
        for (const Variant::Special::Side& side : variant.special.cover) {
            const int64_t extent = side.operand < 0 ? 0 : view(side.operand, variant).shape[side.axis];
            count *= (std::max<int64_t>(extent + side.added, 0) + side.per_block - 1) / side.per_block;
        }
        return count;
    }

    // Fills in the operands' arguments for the first variant that suits them.
    const Variant* choose(const std::vector<Variant>& variants, Arguments& arguments) const
    {
        for (const Variant& variant : variants) {
            bool suits = variant.rank >= static_cast<int>(m_axes.size()) && (variant.wide || m_items <= Array::narrow_limit);
            suits = suits && (!variant.special.transposed || is_transposed());
            suits = suits && (variant.special.most_items == 0 || m_items <= variant.special.most_items);
            for (size_t i = 0; suits && i < m_operands.size(); ++i)
                suits = m_operands[i].scalar || fits(view(i, variant), variant, i);
            if (!suits)
                continue;
            for (size_t i = 0; i < m_operands.size(); ++i) {
                if (m_operands[i].scalar)
                    arguments.value(m_operands[i].scalar, m_operands[i].scalar_size);
                else
                    arguments.array(view(i, variant), variant.layouts[i], variant.wide);
            }
            return &variant;
        }
        return nullptr;
    }

private:
    // Whether the last two axes are long enough for tiles, and some array runs along the first of them.
    bool is_transposed() const
    {
        if (m_axes.size() < 2 || std::min(m_axes.end()[-2].extent, m_axes.back().extent) < 16)
            return false;
        for (size_t i = 0; i < m_operands.size(); ++i) {
            const int64_t down = std::abs(m_axes.end()[-2].strides[i]);
            if (down > 0 && down <= 2 && std::abs(m_axes.back().strides[i]) >= 4 * down)
                return true;
        }
        return false;
    }

    Array view(size_t index, const Variant& variant) const
    {
        const Operand& operand = m_operands[index];
        Array seen = operand.array;
        seen.rank = 0;
        const auto append = [&seen](int64_t extent, int64_t stride) {
            seen.shape[seen.rank] = extent;
            seen.strides[seen.rank++] = stride;
        };
        while (seen.rank < variant.rank - static_cast<int>(m_axes.size()))
            append(1, 0);
        for (const Axis& axis : m_axes)
            append(axis.extent, axis.strides[index]);
        for (int axis = operand.loop_rank(); axis < operand.array.rank; ++axis)
            append(operand.array.shape[axis], operand.array.strides[axis]);
        while (seen.rank < variant.ranks[index])
            append(1, 1);
        return seen;
    }

    static bool fits(Array array, const Variant& variant, size_t index)
    {
        for (int axis = variant.rank; variant.special.longest > 0 && axis < array.rank; ++axis) {
            if (array.shape[axis] < 1 || array.shape[axis] > variant.special.longest)
                return false;
        }
        for (const Variant::Special::Stride& each : variant.special.strides) {
            if (each.operand == index && array.shape[each.axis] > 1 && array.strides[each.axis] != each.stride)
                return false;
        }
        // Such a kernel never counts the elements of a view, so those that repeat need no indices.
        for (int axis = 0; variant.special.longest > 0 && variant.layouts[index] == 'A' && axis < variant.rank; ++axis)
            array.shape[axis] = array.strides[axis] == 0 ? 1 : array.shape[axis];
        for (int axis = 0; !variant.tuned_for.empty() && axis < array.rank; ++axis) {
            const Variant::Arrangement& tuned = variant.tuned_for[index];
            if (uintptr_t(array.data) % 16 != 0 || (axis > 0 && array.shape[axis] != tuned.shape[axis]) ||
                (array.shape[axis] > 1 && array.strides[axis] != tuned.strides[axis]))
                return false;
        }
        return array.allows_vectors(variant.vector, variant.rank > 1) && array.has_layout(variant.layouts[index]) &&
               (variant.wide || array.is_narrow());
    }

    const std::vector<Operand>& m_operands;
    std::vector<Axis> m_axes;
    int64_t m_items = 1;
    bool m_valid = true;
};

// section broadcast
// Runs a ufunc or gufunc. A ufunc with one output may write it over an input.
inline cudaError_t broadcast(const std::vector<Operand>& operands, const std::vector<Variant>& variants,
                             cudaStream_t stream)
{
    const Loop loop(operands, false);
    if (!loop.valid())
        return cudaErrorInvalidValue;
    std::vector<int64_t> extents;
    bool elementwise = operands.size() < 2 || !operands[operands.size() - 2].output;
    for (const Operand& operand : operands) {
        for (size_t i = 0; i < operand.core.size(); ++i) {
            const size_t dimension = operand.core[i];
            const int64_t extent = operand.array.shape[operand.loop_rank() + i];
            extents.resize(std::max(extents.size(), dimension + 1), extent);
            if (extents[dimension] != extent)
                return cudaErrorInvalidValue;
            elementwise = false;
        }
    }
    for (const Operand& written : operands) {
        for (const Operand& other : operands) {
            const Array &a = written.array, &b = other.array;
            const bool in_place = elementwise && a.data == b.data && a.item_size == b.item_size && a.rank == b.rank &&
                                  std::equal(a.shape, a.shape + a.rank, b.shape) &&
                                  std::equal(a.strides, a.strides + a.rank, b.strides);
            if (written.output && &other != &written && !other.scalar && !in_place && a.may_overlap(b))
                return cudaErrorInvalidValue;
        }
    }
    if (loop.items() == 0)
        return cudaSuccess;
    Arguments arguments;
    const Variant* variant = loop.choose(variants, arguments);
    if (!variant)
        return cudaErrorNotSupported;
    const auto blocks = static_cast<unsigned>(loop.blocks(*variant));
    if (variant->special.passes.empty())
        return blocks == 0 ? cudaSuccess : arguments.launch(variant->kernel, blocks, variant->threads, 0, stream);
    std::vector<void*> scratch;
    cudaError_t status = cudaSuccess;
    for (const size_t bytes : variant->special.scratch_bytes) {
        void* memory = nullptr;
        if (status == cudaSuccess && (status = cudaMallocAsync(&memory, bytes, stream)) == cudaSuccess)
            scratch.push_back(memory);
        arguments.value(memory);
        arguments.value(0);
    }
    for (const Variant::Special::Pass& pass : variant->special.passes) {
        const auto parts = static_cast<unsigned>(std::max<int64_t>(pass.split / loop.items(), 1));
        if (status == cudaSuccess)
            status = arguments.launch(pass.kernel, blocks * parts, variant->threads, 0, stream);
    }
    for (void* memory : scratch) {
        const cudaError_t freed = cudaFreeAsync(memory, stream);
        status = status == cudaSuccess ? freed : status;
    }
    return status;
}

// section Measured
// The launches that were timed in Kernelsmith, which serve only arrays that lie as the set-up's did.
struct Measured {
    static constexpr int number = -1, scratch = -2;
    struct Placement {
        std::vector<int64_t> shape;
        std::vector<int64_t> strides;
        unsigned misalignment; // The address modulo 16.
    };
    // A number, a scalar operand, or the address of an array operand or the scratch memory plus some bytes.
    struct Slot {
        int64_t value;
        int source;
        Slot(int64_t amount, int from = number) : value(amount), source(from) {}
    };
    struct Pass {
        const void* kernel;
        unsigned blocks, threads;
        std::vector<Slot> slots;
    };

    std::vector<Placement> placements;
    size_t scratch_bytes;
    std::vector<Pass> passes;

    bool fits(const std::vector<Operand>& operands) const
    {
        bool same = true;
        for (size_t i = 0; i < operands.size(); ++i) {
            const Array& array = operands[i].array;
            const Placement& wanted = placements[i];
            same = same && array.valid && uintptr_t(array.data) % 16 == wanted.misalignment &&
                   std::equal(array.shape, array.shape + array.rank, wanted.shape.begin(), wanted.shape.end());
            for (int axis = 0; same && axis < array.rank; ++axis)
                same = array.shape[axis] == 1 || array.strides[axis] == wanted.strides[axis];
            for (size_t j = 0; same && operands[i].output && j < i; ++j)
                same = operands[j].scalar || !array.may_overlap(operands[j].array);
        }
        return same;
    }

    cudaError_t run(const std::vector<Operand>& operands, cudaStream_t stream) const
    {
        void* memory = nullptr;
        cudaError_t status = scratch_bytes ? cudaMallocAsync(&memory, scratch_bytes, stream) : cudaSuccess;
        for (size_t i = 0; status == cudaSuccess && i < passes.size(); ++i) {
            Arguments arguments;
            for (const Slot& slot : passes[i].slots) {
                const Operand* operand = slot.source >= 0 ? &operands[slot.source] : nullptr;
                const void* base = operand ? operand->array.data : slot.source == scratch ? memory : nullptr;
                if (operand && operand->scalar)
                    arguments.value(operand->scalar, operand->scalar_size);
                else // A kernel that wants 32 bits reads the low half.
                    arguments.value(uintptr_t(base) + slot.value);
            }
            status = arguments.launch(passes[i].kernel, passes[i].blocks, passes[i].threads, 0, stream);
        }
        const cudaError_t freed = memory ? cudaFreeAsync(memory, stream) : cudaSuccess;
        return status == cudaSuccess ? freed : status;
    }
};
