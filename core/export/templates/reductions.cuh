// SPDX-License-Identifier: MIT-0
// The host code behind exported reductions. It builds on launch.cuh.

// section reduce
// Folds the input to one result a block, and those results in turn, until one is left.
inline cudaError_t reduce(const Array& input, void* result, const std::vector<Variant>& variants, cudaStream_t stream)
{
    const std::vector<Operand> operands{Operand(input)};
    const Loop loop(operands, true);
    if (!loop.valid() || loop.items() == 0 || !result)
        return cudaErrorInvalidValue;
    Arguments arguments;
    const Variant* variant = loop.choose(variants, arguments);
    if (!variant)
        return cudaErrorNotSupported;
    const int64_t blocks = loop.blocks(*variant);
    void* target = result;
    cudaError_t status = blocks == 1 ? cudaSuccess : cudaMallocAsync(&target, blocks * input.item_size, stream);
    if (status != cudaSuccess)
        return status;
    const Array partial(target, input.item_size, 1, &blocks, nullptr);
    arguments.array(partial, variant->layouts[1], variant->wide);
    status = arguments.launch(variant->kernel, static_cast<unsigned>(blocks), variant->threads, 0, stream);
    if (blocks == 1)
        return status;
    if (status == cudaSuccess)
        status = reduce(partial, result, variants, stream);
    const cudaError_t freed = cudaFreeAsync(target, stream);
    return status == cudaSuccess ? freed : status;
}

// section FoldKernel
// One pass of a reduction. It cuts each row of operands into segments, and gives one result for each.
struct FoldKernel {
    const void* kernel;
    size_t kept_rank, folded_rank;
    int lanes;  // For each segment. With 1 it goes by columns: neighbouring threads take neighbouring rows.
    int vector; // Elements that move together.
    unsigned threads;
    int64_t step; // A segment's length is a multiple of this; 0 if a row must stay whole.

    // The array whose strides are in the axes' given column, as this kernel takes it.
    Array view(const Array& array, const std::vector<Axis>& kept, const std::vector<Axis>& folded, size_t rank,
               size_t column) const
    {
        Array seen = array;
        seen.rank = 0;
        const auto append = [&](const std::vector<Axis>& axes, size_t count) {
            for (size_t i = 0, padding = count - axes.size(); i < count; ++i) {
                seen.shape[seen.rank] = i < padding ? 1 : axes[i - padding].extent;
                seen.strides[seen.rank++] = i < padding ? 0 : axes[i - padding].strides[column];
            }
        };
        lanes == 1 ? append(folded, rank) : append(kept, kept_rank);
        lanes == 1 ? append(kept, kept_rank) : append(folded, rank);
        return seen;
    }

    bool takes(const std::vector<Operand>& inputs, const std::vector<Axis>& kept, const std::vector<Axis>& folded) const
    {
        bool fits = kept.size() <= kept_rank && folded.size() <= folded_rank;
        for (size_t i = 0; fits && vector > 1 && i < inputs.size(); ++i)
            fits = inputs[i].scalar || view(inputs[i].array, kept, folded, folded_rank, i).allows_vectors(vector, lanes == 1);
        return fits;
    }
};

// section Fold
// A reduction along one axis or all, of inputs that broadcast together.
struct Fold {
    static constexpr int all_axes = INT32_MIN;
    static constexpr int64_t busy_threads = 1 << 21;

    int axis;
    bool has_initial; // It is then the last operand before the result.
    bool takes_empty, takes_sizes, commutative;
    int partial_size;
    std::vector<FoldKernel> first; // For the inputs, fastest first.
    std::vector<FoldKernel> later; // For partial results, unless `first` serves.

    cudaError_t run(const std::vector<Operand>& operands, cudaStream_t stream) const
    {
        const std::vector<Operand> inputs(operands.begin(), operands.end() - (has_initial ? 2 : 1));
        const Array& result = operands.back().array;
        std::vector<Axis> kept, folded;
        if (!split(inputs, result, kept, folded))
            return cudaErrorInvalidValue;
        const int64_t rows = count(kept), length = count(folded);
        if (rows == 0)
            return cudaSuccess;
        if (length == 0 && !takes_empty)
            return cudaErrorInvalidValue;
        if (length == 0)
            folded = {{0, std::vector<int64_t>(inputs.size())}};
        Arguments common;
        if (has_initial)
            common.value(operands[inputs.size()].scalar, operands[inputs.size()].scalar_size);
        if (takes_sizes) {
            common.value(rows * length);
            common.value(rows);
        }
        const int key = largest(inputs);
        return pass(first, common, inputs, result, Axis::merged(kept, key), Axis::merged(folded, commutative ? key : -1),
                    stream);
    }

    static int64_t count(const std::vector<Axis>& axes)
    {
        int64_t product = 1;
        for (const Axis& each : axes)
            product *= each.extent;
        return product;
    }

    static int largest(const std::vector<Operand>& inputs)
    {
        const auto bytes = [](const Operand& input) { return input.scalar ? -1 : input.array.size() * input.array.item_size; };
        const auto smaller = [&](const Operand& a, const Operand& b) { return bytes(a) < bytes(b); };
        return static_cast<int>(std::max_element(inputs.begin(), inputs.end(), smaller) - inputs.begin());
    }

    // Broadcasts the inputs. The kept axes get the result's strides too. False if the arrays do not go together.
    bool split(const std::vector<Operand>& inputs, const Array& result, std::vector<Axis>& kept,
               std::vector<Axis>& folded) const
    {
        int rank = 0;
        bool valid = result.valid;
        for (const Operand& input : inputs) {
            rank = std::max(rank, input.array.rank);
            valid = valid && input.array.valid && (input.scalar || !result.may_overlap(input.array));
        }
        valid = valid && (axis == all_axes ? result.rank == 0 : axis >= -rank && axis < rank && result.rank == rank - 1);
        for (int place = 0; valid && place < rank; ++place) {
            Axis next{1, {}};
            for (const Operand& input : inputs) {
                const int own = place - rank + input.array.rank;
                const int64_t extent = own < 0 ? 1 : input.array.shape[own];
                next.extent = next.extent == 1 ? extent : next.extent;
                valid = valid && (extent == 1 || extent == next.extent);
                next.strides.push_back(extent == 1 ? 0 : input.array.strides[own]);
            }
            if (axis == all_axes || place == (axis + rank) % rank) {
                folded.push_back(next);
                continue;
            }
            next.strides.push_back(result.strides[kept.size()]);
            valid = valid && next.extent == result.shape[kept.size()] &&
                    (next.extent == 1 || next.strides.back() != 0 || result.size() == 0);
            kept.push_back(next);
        }
        return valid;
    }

    // Rows go to a thread each if they are short, or if they lie closer together than their own operands.
    static const FoldKernel* choose(const std::vector<FoldKernel>& kernels, const std::vector<Operand>& inputs,
                                    const std::vector<Axis>& kept, const std::vector<Axis>& folded)
    {
        const int key = largest(inputs);
        const int64_t between = kept.empty() ? 0 : std::abs(kept.back().strides[key]);
        const bool by_columns = count(folded) < 32 || (between != 0 && between < std::abs(folded.back().strides[key]) &&
                                                       kept.back().extent * inputs[key].array.item_size >= 32);
        for (const bool wanted : {by_columns, !by_columns}) {
            for (const FoldKernel& kernel : kernels) {
                if ((kernel.lanes == 1) == wanted && kernel.takes(inputs, kept, folded))
                    return &kernel;
            }
        }
        return nullptr;
    }

    cudaError_t pass(const std::vector<FoldKernel>& kernels, const Arguments& common, const std::vector<Operand>& inputs,
                     const Array& result, std::vector<Axis> kept, const std::vector<Axis>& folded, cudaStream_t stream) const
    {
        const FoldKernel* kernel = choose(kernels, inputs, kept, folded);
        if (!kernel)
            return cudaErrorNotSupported;
        const auto divide_up = [](int64_t a, int64_t b) { return (a + b - 1) / b; };
        const bool by_columns = kernel->lanes == 1;
        const int64_t rows = count(kept), length = std::max<int64_t>(count(folded), 1);
        const int64_t threads = by_columns ? rows / kernel->vector : rows * kernel->lanes;
        int64_t span = length;
        if (kernel->step > 0) {
            const int64_t wanted = std::max<int64_t>(std::min(busy_threads / threads, length / (4 * kernel->step)), 1);
            span = divide_up(length, wanted * kernel->step) * kernel->step;
        }
        const int64_t segments = divide_up(length, span);

        Arguments arguments = common;
        for (size_t i = 0; i < inputs.size(); ++i) {
            if (inputs[i].scalar)
                arguments.value(inputs[i].scalar, inputs[i].scalar_size);
            else
                arguments.array(kernel->view(inputs[i].array, kept, folded, kernel->folded_rank, i), 'A', true);
        }
        // From here on the strides are those of the partial results, which the next pass reads as this one reads, and
        // of the result.
        int64_t dense = by_columns ? 1 : segments;
        for (size_t i = kept.size(); i-- > 0; dense *= kept[i].extent)
            kept[i].strides = {dense, kept[i].strides.back()};
        const std::vector<Axis> across = {{segments, {by_columns ? rows : 1}}};
        void* memory = nullptr;
        cudaError_t status = segments > 1 ? cudaMallocAsync(&memory, rows * segments * partial_size, stream) : cudaSuccess;
        if (status != cudaSuccess)
            return status;
        const Array partials(memory, partial_size, 0, nullptr, nullptr);
        arguments.array(kernel->view(partials, kept, across, 1, 0), 'A', true);
        arguments.array(kernel->view(result, kept, {}, 1, 1), 'A', true);
        arguments.value(span);
        const auto blocks = static_cast<unsigned>(divide_up(threads * segments, kernel->threads));
        status = arguments.launch(kernel->kernel, blocks, kernel->threads, 0, stream);
        if (segments == 1)
            return status;
        if (status == cudaSuccess)
            status = pass(later.empty() ? first : later, common, {Operand(partials)}, result, kept, across, stream);
        const cudaError_t freed = cudaFreeAsync(memory, stream);
        return status == cudaSuccess ? freed : status;
    }
};
