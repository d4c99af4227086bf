"""@vectorize and @guvectorize with target="cuda", and @cuda.reduce."""

import struct
import sys
from types import FunctionType
from typing import Any

import numpy as np

from kernelsmith import calls, freeze, functions
from kernelsmith.link import IMPLICIT, Json
from kernelsmith.serve import arrays, devices, staging
from kernelsmith.serve.arrays import DeviceNDArray
from kernelsmith.serve.kernels import GEOMETRY, Plan, Specialisation
from kernelsmith.serve.memory import EXPLICIT, OURS, serving_link

#: The planner takes a buffer to start at a multiple of this many bytes.
_ALIGNMENT = 256
#: A plan holds for one set of shapes and scalars, and a function keeps this many.
_MOST_PLANS = 512


def _function_of(target: Any) -> FunctionType:
    function = functions.python_function(target)
    if function is None:
        raise TypeError(f"a Python function is needed, not {type(target).__name__}")
    return function


def _is_scalar(value: Any) -> bool:
    return isinstance(value, int | float | complex | np.number | np.bool_)


def _as_operand(value: Any) -> Any:
    return value if _is_scalar(value) or arrays.is_cuda_array(value) else np.asarray(value)


class _ArrayFunction:
    def __init__(self, function: FunctionType, decorator: freeze.Decorator, frozen_now: bool) -> None:
        self.py_func = function
        self.__name__ = function.__name__
        self.__doc__ = function.__doc__
        self._names = calls.parameter_names(function)
        self._decorator = decorator
        self._write = freeze.read_now(function) if frozen_now else None
        self._specialisations: dict[object, Specialisation] = {}
        self._plans: dict[object, Plan] = {}

    def _call(self, inputs: calls.Arguments, outputs: calls.Arguments, settings: Json, stream: Any) -> dict[str, Any]:
        """Returns every output by name. Those that it makes are on the device if any argument is."""
        operands = [(name, staging.In(_as_operand(value))) for name, value in inputs]
        # A gufunc may read its outputs, or leave parts of them alone.
        staged = staging.Staging([*operands, *outputs])
        values = list(staged.values)
        for index, (name, value) in enumerate(values[: len(inputs)]):
            if any(self._conflict(value, output) for _, output in values[len(inputs) :]):
                values[index] = (name, arrays.allocate(value.shape, value.dtype, arrays.order_of(value), OURS))
                values[index][1]._write(value, OURS)
        views = [(name, staging.as_views(value)) for name, value in values]
        spans = calls.find_spans(views, may_share=False)
        for span in spans:
            span.start -= span.start % _ALIGNMENT

        types = tuple((name, getattr(value, "dtype", type(value))) for name, value in inputs if _is_scalar(value))
        types += tuple((name, value.dtype) for name, value in values[: len(inputs)] if not _is_scalar(value))
        special = self._specialise((*types, "reduce" in settings))
        plan = self._plan(special, views, spans, settings)
        why = EXPLICIT if staged.has_device_arrays else IMPLICIT
        made = {
            each["name"]: arrays.allocate(each["shape"], each["element"], "C", why, each["name"]) for each in plan.made
        }

        first = None if special.launched else calls.FirstLaunch(special.number, views, settings, may_share=False)
        special.launched = True
        used = [value for _, value in values if isinstance(value, DeviceNDArray)]
        places = [(a._allocation.number, s.start - a._allocation.address) for a, s in zip(used, spans, strict=True)]
        places += [(array._allocation.number, 0) for array in made.values()]
        geometry = GEOMETRY.pack(*[0] * 7, devices.stream_number(stream))
        plan.launch(sys._getframe(), geometry + b"".join(struct.pack("<qq", *place) for place in places))
        if first is not None:
            first.finish([(name, array._view()) for name, array in made.items()])
        staged.copy_back(plan.written)

        results: dict[str, Any] = dict(outputs)
        for name, array in made.items():
            results[name] = array
            if not staged.has_device_arrays and "reduce" not in settings:
                results[name] = np.empty(array.shape, array.dtype)
                array._read(results[name], IMPLICIT, name)
        return results

    def _conflict(self, value: Any, output: Any) -> bool:
        """Whether threads might overwrite this input before others have read it."""
        if not isinstance(value, DeviceNDArray) or value._allocation is not output._allocation:
            return False
        (start, end), (other_start, other_end) = value._view().extent(), output._view().extent()
        in_place = isinstance(self, UFunc) and value._view() == output._view()
        return start < other_end and other_start < end and not in_place

    def _specialise(self, types: object) -> Specialisation:
        special = self._specialisations.get(types)
        if special is None or special.link is not serving_link():
            frozen = (self._write or freeze.read_now(self.py_func))(self._decorator, {})
            special = self._specialisations[types] = Specialisation(frozen, repr(types))
        return special

    def _plan(self, special: Specialisation, views: calls.Arguments, spans: list[calls.Span], settings: Json) -> Plan:
        operands = [
            (v.dtype, v.shape, v.strides, v.address % _ALIGNMENT) if isinstance(v, calls.View) else repr(v)
            for _, v in views
        ]
        key = (special, *operands, *settings.items())
        if key not in self._plans:
            if len(self._plans) >= _MOST_PLANS:
                oldest = self._plans.pop(next(iter(self._plans)))
                special.link.tell("forget", id=oldest.number)
            self._plans[key] = special.plan(views, spans, settings)
        return self._plans[key]

    def _reduce(self, array: Any, settings: Json, stream: Any) -> DeviceNDArray:
        if len(self._names) != 2:
            raise TypeError(f"a reduction combines two values, and {self.__name__} takes {len(self._names)}")
        results = self._call([(self._names[0], array)], [], {"reduce": True, **settings}, stream)
        result: DeviceNDArray = results.popitem()[1]
        return result


class UFunc(_ArrayFunction):
    def __call__(self, *args: Any, out: Any = None, stream: Any = 0) -> Any:
        if len(args) != len(self._names):
            raise TypeError(f"{self.__name__}() takes {len(self._names)} arguments, but {len(args)} were given")
        outputs = [] if out is None else [("result" if "out" in self._names else "out", out)]
        (result,) = self._call(list(zip(self._names, args, strict=True)), outputs, {}, stream).values()
        return result

    def reduce(self, arg: Any, stream: Any = 0, axis: int | None = None) -> Any:
        return self._reduce(arg, {} if axis is None else {"axis": axis}, stream).copy_to_host()[()]


class GUFunc(_ArrayFunction):
    def __call__(self, *args: Any, out: Any = None, stream: Any = 0) -> Any:
        count = self._decorator.arguments[0].partition("->")[0].count("(")
        if len(args) not in (count, len(self._names)):
            raise TypeError(
                f"This gufunc accepts {count} positional arguments (when providing input only) or {len(self._names)} "
                f"positional arguments (when providing input and output). Got {len(args)} positional arguments."
            )
        if out is not None and len(args) > count:
            raise ValueError("cannot specify argument 'out' as both positional and keyword")
        given = args if out is None else (*args, *(out if isinstance(out, tuple | list) else [out]))
        named = list(zip(self._names, given, strict=False))
        results = self._call(named[:count], named[count:], {}, stream)
        outputs = tuple(results[name] for name in self._names[count:])
        return outputs[0] if len(outputs) == 1 else outputs


class Reduce(_ArrayFunction):
    def __init__(self, functor: Any) -> None:
        super().__init__(_function_of(functor), freeze.Decorator("numba.cuda.reduce"), frozen_now=False)

    def __call__(self, arr: Any, size: int | None = None, res: Any = None, init: Any = 0, stream: Any = 0) -> Any:
        if arr.ndim != 1:
            raise TypeError("only support 1D array")
        arr, init = arr[:size], arr.dtype.type(init)
        if arr.size < 1:
            return init
        result = self._reduce(arr, {"initial": calls.scalar_text(init)}, stream)
        if res is None:
            return result.copy_to_host()[()]
        res[:1].copy_to_device(result)
        return None


class CUDAVectorize:
    """What Numba's own decorators ask for target="cuda"."""

    def __init__(self, func: Any, *layout: str, identity: Any = None, targetoptions: Any = None, **_: Any) -> None:
        self._function = _function_of(func)
        self._layout = layout
        self._options = freeze.kept_options({"identity": identity, **(targetoptions or {})})
        self._signatures: list[Any] = []

    def add(self, sig: Any = None) -> None:
        self._signatures.append(sig)

    def disable_compile(self) -> None:
        pass

    def build_ufunc(self) -> _ArrayFunction:
        decorator = freeze.vectorize(self._signatures, self._layout, self._options)
        return (GUFunc if self._layout else UFunc)(self._function, decorator, frozen_now=bool(self._signatures))
