#include "core/frontend/cuda/headers.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::cpp {
namespace {
constexpr const char* kTorchTypes = R"(
// The part of PyTorch that kernels use.
namespace at {
// As in PyTorch, arithmetic is done in float, and two of a kind give that kind again.
template <class Bits>
struct alignas(sizeof(Bits)) NarrowFloat {
    Bits bits;
    NarrowFloat() = default;
    template <class T> __host__ __device__ NarrowFloat(T value) : bits(static_cast<float>(value)) {}
    __host__ __device__ operator float() const { return static_cast<float>(bits); }
    __host__ __device__ operator Bits() const { return bits; }
    __host__ __device__ NarrowFloat operator-() const { return -float(*this); }
};
#define KS_NARROW_OPERATOR(op) \
    template <class B> __host__ __device__ NarrowFloat<B> operator op(NarrowFloat<B> a, NarrowFloat<B> b) \
    { return float(a) op float(b); } \
    template <class B, class T> __host__ __device__ NarrowFloat<B>& operator op##=(NarrowFloat<B>& a, T b) \
    { return a = a op b; }
KS_NARROW_OPERATOR(+) KS_NARROW_OPERATOR(-) KS_NARROW_OPERATOR(*) KS_NARROW_OPERATOR(/)
#undef KS_NARROW_OPERATOR
#define KS_NARROW_OPERATOR(op) \
    template <class B> __host__ __device__ bool operator op(NarrowFloat<B> a, NarrowFloat<B> b) \
    { return float(a) op float(b); }
KS_NARROW_OPERATOR(<) KS_NARROW_OPERATOR(>) KS_NARROW_OPERATOR(<=) KS_NARROW_OPERATOR(>=)
KS_NARROW_OPERATOR(==) KS_NARROW_OPERATOR(!=)
#undef KS_NARROW_OPERATOR
using Half = NarrowFloat<__half>;
using BFloat16 = NarrowFloat<__nv_bfloat16>;

template <class T> struct OpMathType { using type = T; };
template <class B> struct OpMathType<NarrowFloat<B>> { using type = float; };
template <> struct OpMathType<__half> { using type = float; };
template <> struct OpMathType<__nv_bfloat16> { using type = float; };
template <class T> using opmath_type = typename OpMathType<T>::type;
template <class T, bool OnGpu = true> using acc_type = opmath_type<T>;
template <class T> __host__ __device__ constexpr T ceil_div(T a, T b) { return (a + b - 1) / b; }

template <class T> struct DefaultPtrTraits { using PtrType = T*; };
template <class T> struct RestrictPtrTraits { using PtrType = T* __restrict__; };

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = long long>
struct TensorAccessor {
    T* data_;
    const Index* sizes_;
    const Index* strides_;
    __device__ T* data() const { return data_; }
    __device__ Index size(int axis) const { return sizes_[axis]; }
    __device__ Index stride(int axis) const { return strides_[axis]; }
    __device__ decltype(auto) operator[](Index i) const
    {
        if constexpr (N == 1)
            return data_[i * strides_[0]];
        else
            return TensorAccessor<T, N - 1, Traits, Index>{data_ + i * strides_[0], sizes_ + 1, strides_ + 1};
    }
};

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = long long>
struct GenericPackedTensorAccessor {
    void* data_;
    Index sizes_[N];
    Index strides_[N];
    __device__ T* data() const { return static_cast<T*>(data_); }
    __device__ Index size(int axis) const { return sizes_[axis]; }
    __device__ Index stride(int axis) const { return strides_[axis]; }
    __device__ decltype(auto) operator[](Index i) const
    {
        return TensorAccessor<T, N, Traits, Index>{data(), sizes_, strides_}[i];
    }
};
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, Traits, int>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, Traits, long long>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = long long>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, N, Traits, Index>;

template <class B> __device__ NarrowFloat<B> __ldg(const NarrowFloat<B>* from) { return ::__ldg(&from->bits); }
template <class B, class T> __device__ NarrowFloat<B> atomicAdd(NarrowFloat<B>* to, T value)
{
    return ::atomicAdd(&to->bits, NarrowFloat<B>(value).bits);
}
} // namespace at
namespace c10 { using namespace at; }
namespace torch { using namespace at; }
)";

constexpr const char* kTorchAtomics = R"(
template <class T, class V> __device__ T gpuAtomicAdd(T* to, V value) { return atomicAdd(to, T(value)); }
template <class T, class V> __device__ void gpuAtomicAddNoReturn(T* to, V value) { atomicAdd(to, T(value)); }
)";
} // namespace

std::string leftOutHeaderText(const std::set<std::string>& words)
{
    const auto uses = [&words](std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(words, [&parts](const std::string& word) {
            return std::ranges::any_of(parts,
                                       [&word](std::string_view part) { return word.find(part) != std::string::npos; });
        });
    };
    const bool torch = words.contains("at") || words.contains("c10") || words.contains("torch");
    const bool standard = words.contains("std");
    std::string text;
    for (const auto& [needed, header] :
         {std::pair{torch || uses({"half"}), "cuda_fp16.h"},
          {torch || uses({"bfloat16"}), "cuda_bf16.h"},
          {uses({"__nv_fp8"}), "cuda_fp8.h"},
          {uses({"cuComplex", "cuFloatComplex", "cuDoubleComplex"}), "cuComplex.h"},
          {uses({"CUDART_"}), "math_constants.h"},
          {words.contains("cub"), "cub/cub.cuh"},
          {words.contains("cooperative_groups"), "cooperative_groups.h"},
          {standard, "cstdint"},
          {standard, "cmath"},
          {standard, "algorithm"},
          {standard && uses({"numeric_limits"}), "limits"},
          {standard && uses({"tuple"}), "tuple"},
          {standard && words.contains("array"), "array"},
          {standard && uses({"pair", "forward", "swap"}), "utility"},
          {standard && uses({"is_", "conditional", "enable_if", "remove_", "_constant", "_type"}), "type_traits"}}) {
        if (needed)
            text += fmt::format("#include <{}>\n", header);
    }
    text += torch ? kTorchTypes : "";
    text += uses({"gpuAtomicAdd"}) ? kTorchAtomics : "";
    for (const auto& [name, value] : {std::pair{"C10_WARP_SIZE", "32"}, {"CUDA_KERNEL_ASSERT", "assert"}}) {
        if (words.contains(name))
            text += fmt::format("#define {} {}\n", name, value);
    }
    return text.empty() ? text
                        : "// What the kernel needs of the headers that were left out.\n#ifndef KS_LEFT_OUT\n#define "
                          "KS_LEFT_OUT\n" +
                              text + "#endif\n";
}
} // namespace ks::cpp
