"""`Lanes` as a numba type, with arithmetic and comparisons.

It is LLVM's own vector, which LLVM splits among the registers that the processor has, on x86 or
Arm. A plain loop over sets is vectorised only if the compiler can tell that arrays do not overlap,
and its last few sets then take other instructions than the rest.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numba.extending
from llvmlite import ir
from numba.core import cgutils
from numba.core import types as numba_types
from numba.core.typeconv.castgraph import Conversion

WIDTH = 8

# For annotations. These exist only in compiled code.
Lanes: TypeAlias = Any  # a number for each set. A plain number stands for the same one in all
LaneMask: TypeAlias = Any  # true or false for each set
LaneArray: TypeAlias = Any  # an array whose elements are Lanes

_extending: Any = numba.extending
_types: Any = numba_types
_cgutils: Any = cgutils
_DOUBLES, _BITS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)
_FLAGS = ir.VectorType(ir.IntType(1), WIDTH)


class _LanesType(numba_types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, _types.Number | _types.Boolean) else None


class _MaskType(numba_types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, _types.Boolean) else None


_LANES, _MASK = _LanesType("Lanes"), _MaskType("LaneMask")


def _storage(manager: Any, kind: Any) -> Any:
    return _extending.models.PrimitiveModel(manager, kind, _DOUBLES if kind == _LANES else _FLAGS)


def _broadcast(context: Any, builder: Any, source: Any, target: Any, scalar: Any) -> Any:
    kind, vector = (_types.float64, _DOUBLES) if target == _LANES else (_types.boolean, _FLAGS)
    scalar = context.cast(builder, scalar, source, kind)
    first = builder.insert_element(vector(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


_extending.register_model(_LanesType)(_storage)
_extending.register_model(_MaskType)(_storage)
_extending.lower_cast(_types.Number, _LanesType)(_broadcast)
_extending.lower_cast(_types.Boolean, _LanesType)(_broadcast)
_extending.lower_cast(_types.Boolean, _MaskType)(_broadcast)


def _define(function: Any, result: Any, takes: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    """Extend one of Python's operators to lanes. `emit` takes LLVM's builder and the operands."""

    def result_of(*given: Any) -> Any:
        is_ours = takes[0] in given and len(given) == len(takes)
        return result(*takes) if is_ours else None

    def typer(context: Any) -> Any:
        return (lambda a: result_of(a)) if len(takes) == 1 else (lambda a, b: result_of(a, b))

    _extending.type_callable(function)(typer)
    _extending.lower_builtin(function, *map(type, takes))(
        lambda context, builder, signature, operands: emit(builder, *operands)
    )


def _instruction(name: str, *leading: str) -> Callable[..., Any]:
    return lambda builder, *operands: getattr(builder, name)(*leading, *operands)


def _llvm_function(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(_DOUBLES, [_DOUBLES] * len(operands))
        function = _cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, operands)

    return emit


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        _define(getattr(operator, _prefix + _name), _LANES, (_LANES, _LANES), _instruction(_code))
for _name, _code in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), _MASK, (_LANES, _LANES), _instruction("fcmp_ordered", _code))
_define(operator.neg, _LANES, (_LANES,), _instruction("fneg"))
_define(abs, _LANES, (_LANES,), _llvm_function("fabs"))
_define(operator.and_, _MASK, (_MASK, _MASK), _instruction("and_"))
_define(operator.or_, _MASK, (_MASK, _MASK), _instruction("or_"))
_define(operator.invert, _MASK, (_MASK,), _instruction("not_"))


def _intrinsic(typer: Callable[..., Any]) -> Any:
    """`typer` takes numba's context and the operands' types, and gives a signature and its code."""
    return _extending.intrinsic(typer)


def _emitting(signature: Any, emit: Callable[..., Any]) -> Any:
    return signature, lambda context, builder, signature, operands: emit(builder, *operands)


@_intrinsic
def in_lanes(context: Any, number: Any) -> Any:
    """A plain number as `Lanes`, so that a step which takes either is compiled only once."""
    return _emitting(_LANES(_LANES), lambda builder, lanes: lanes)


@_intrinsic
def where(context: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    return _emitting(_LANES(_MASK, _LANES, _LANES), _instruction("select"))


def _second_if(comparison: str) -> Any:
    def emit(builder: Any, first: Any, second: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, second, first), second, first)

    return _emitting(_LANES(_LANES, _LANES), emit)


@_intrinsic
def maximum(context: Any, first: Any, second: Any) -> Any:
    """As with Python's `max`, it is `first` if either is NaN."""
    return _second_if(">")


@_intrinsic
def minimum(context: Any, first: Any, second: Any) -> Any:
    """As with Python's `min`, it is `first` if either is NaN."""
    return _second_if("<")


@_intrinsic
def sqrt(context: Any, x: Any) -> Any:
    return _emitting(_LANES(_LANES), _llvm_function("sqrt"))


@_intrinsic
def multiply_add(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c, in one instruction where the processor has one."""
    return _emitting(_LANES(_LANES, _LANES, _LANES), _llvm_function("fmuladd"))


def _mask_is(comparison: str, bits: int) -> Any:
    def emit(builder: Any, mask: Any) -> Any:
        packed = ir.IntType(WIDTH)
        return builder.icmp_unsigned(comparison, builder.bitcast(mask, packed), packed(bits))

    return _emitting(_types.boolean(_MASK), emit)


@_intrinsic
def any_lane(context: Any, mask: Any) -> Any:
    return _mask_is("!=", 0)


@_intrinsic
def all_lanes(context: Any, mask: Any) -> Any:
    return _mask_is("==", -1)


def _shifted(instruction: str) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        moved = getattr(builder, instruction)(builder.bitcast(x, _BITS), _BITS([52] * WIDTH))
        return builder.bitcast(moved, _DOUBLES)

    return _emitting(_LANES(_LANES), emit)


@_intrinsic
def last_bits_as_exponent(context: Any, x: Any) -> Any:
    """The number whose exponent field holds the last bits of x."""
    return _shifted("shl")


@_intrinsic
def exponent_as_last_bits(context: Any, x: Any) -> Any:
    """2⁵² plus the exponent field of a positive x."""

    def emit(builder: Any, x: Any) -> Any:
        field = builder.lshr(builder.bitcast(x, _BITS), _BITS([52] * WIDTH))
        return builder.bitcast(builder.or_(field, _BITS([(1023 + 52) << 52] * WIDTH)), _DOUBLES)

    return _emitting(_LANES(_LANES), emit)


def _viewed(kind: Any) -> Any:
    if isinstance(kind, _types.BaseTuple):
        members = [_viewed(member) for member in kind]
        return _types.BaseTuple.from_types(members, getattr(kind, "instance_class", None))
    if kind.dtype != _types.float64 or kind.layout != "C":
        raise TypeError("Lanes lie in a C-contiguous array of floats.")
    return _types.Array(_LANES, kind.ndim - 1, "C", aligned=False)


def _view(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, _types.BaseTuple):
        members = zip(kind, _cgutils.unpack_tuple(builder, value), strict=True)
        views = [_view(context, builder, *member) for member in members]
        return context.make_tuple(builder, _viewed(kind), views)
    floats = context.make_array(kind)(context, builder, value)
    view = context.make_array(_viewed(kind))(context, builder)
    context.populate_array(
        view,
        data=builder.bitcast(floats.data, view.data.type),
        shape=_cgutils.unpack_tuple(builder, floats.shape)[:-1],
        strides=_cgutils.unpack_tuple(builder, floats.strides)[:-1],
        itemsize=8 * WIDTH,
        meminfo=None,
    )
    return view._getvalue()


@_intrinsic
def as_lanes(context: Any, floats: Any) -> Any:
    """An array whose last axis is WIDTH long, as a `LaneArray` without that axis. It also takes a
    tuple of such arrays."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return _view(context, builder, floats, operands[0])

    return _viewed(floats)(floats), emit


@_intrinsic
def clear(context: Any, array: Any) -> Any:
    """Set a whole `LaneArray` to 0."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        view = context.make_array(array)(context, builder, operands[0])
        _cgutils.memset(builder, view.data, builder.mul(view.nitems, view.itemsize), 0)

    return (_types.void(array), emit) if array.layout == "C" else None
