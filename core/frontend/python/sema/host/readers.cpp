// The library functions that are known to leave their arguments alone. Any other may change what it is given.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"

namespace ks::sema::host {
namespace {
struct Family {
    Reading reading;
    const char* prefix; ///< Those of NumPy are taken to be methods too. A name that ends in a dot is a whole module.
    const char* names;
};

constexpr std::size_t kAll = 1000;

constexpr Family kFamilies[] = {
    {{kAll},
     "",
     "print len isinstance hasattr callable id hash repr str format int float complex bool abs round pow divmod range "
     "all any bytes open math. cmath. cupy. cupyx. matplotlib. pylab. seaborn. logging. warnings. time. os.path. "
     "statistics. pprint. typing. enum. np.testing. np.linalg. np.polynomial. scipy.signal. scipy.stats. json.dump "
     "json.dumps pickle.dump pickle.dumps copy.deepcopy dataclasses.asdict dataclasses.astuple functools.wraps "
     "torch.tensor PIL.Image.fromarray random.choices np.random.choice np.random.permutation cuda.to_device "
     "cuda.device_array cuda.device_array_like cuda.pinned_array_like cuda.const.array_like numba.typeof .format .join "
     ".index .count .tolist .tobytes .tofile .item .astype .flatten .setflags .copy_to_device .plot .imshow .scatter "
     ".bar .hist .info .debug .warning .write .add_argument .assertEqual .assertTrue .choice"},
    {{kAll},
     "np.",
     "array copy zeros ones empty full zeros_like ones_like empty_like full_like arange linspace shape size ndim where "
     "allclose isclose array_equal convolve correlate interp polyval polyfit pad tile repeat roll kron cross inner "
     "tensordot diff gradient sort argsort unique bincount histogram searchsorted digitize nonzero argwhere "
     "flatnonzero count_nonzero average tril triu vstack hstack dstack column_stack append delete insert meshgrid isin "
     "save savez savez_compressed savetxt array2string result_type"},
    {{1},
     "np.",
     "abs absolute fabs negative sign sqrt cbrt square exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos "
     "arctan sinh cosh tanh floor ceil trunc rint round around conj conjugate angle isnan isinf isfinite logical_not "
     "sum prod mean std var median min max amin amax argmin argmax any all cumsum cumprod trace ptp nansum nanmean "
     "nanmin nanmax concatenate stack fft."},
    {{1}, "scipy.", "fft. special. ndimage."},
    {{2},
     "np.",
     "add subtract multiply divide true_divide floor_divide mod power minimum maximum arctan2 hypot dot vdot matmul "
     "outer take equal not_equal less greater logical_and logical_or bitwise_and bitwise_or bitwise_xor percentile"},
    {{2}, "scipy.", "ndimage.convolve ndimage.convolve1d ndimage.correlate ndimage.correlate1d linalg."},
    {{3}, "np.", "clip"},
    {{kAll, true},
     "",
     "list tuple dict set sorted reversed enumerate zip map filter iter next min max sum type vars getattr itertools. "
     "tqdm. copy.copy random.choice random.sample dataclasses.replace .get .keys .values .items .copy .view"},
    {{kAll, true},
     "np.",
     "einsum asarray asanyarray ascontiguousarray asfortranarray reshape ravel squeeze transpose swapaxes moveaxis "
     "expand_dims atleast_1d atleast_2d broadcast_to flip fliplr flipud rot90 diag diagonal real imag split "
     "ndenumerate"},
};
} // namespace

Reading readingOf(const std::string& path)
{
    static const auto readers = [] {
        std::map<std::string, Reading> table;
        for (const Family& family : kFamilies) {
            for (const std::string_view name : splitWords(family.names))
                table.emplace(family.prefix + std::string(name), family.reading);
        }
        return table;
    }();
    auto found = readers.find(path);
    if (found == readers.end() && path.starts_with('.') && !isChangingMethod(path.substr(1)))
        found = readers.find("np" + path);
    for (std::size_t dot = path.find('.', 1); found == readers.end() && dot != std::string::npos;
         dot = path.find('.', dot + 1))
        found = readers.find(path.substr(0, dot + 1));
    return found != readers.end() ? found->second : Reading{};
}

bool isChangingMethod(std::string_view name)
{
    return isOneOf(name, {"append", "extend", "insert", "pop", "popitem", "remove", "clear", "sort", "reverse",
                          "update", "fill", "put", "resize", "partition", "setdefault"});
}
} // namespace ks::sema::host
