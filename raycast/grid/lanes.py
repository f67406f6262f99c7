"""Vectors of sixteen float32, int32 or flags as Numba values, for kernels that follow sixteen rays at once.

Each operation is one LLVM vector instruction, which LLVM fits to the processor at hand. None is reordered or
contracted, and `fma` is always fused, so a kernel gives the same bits wherever it is inlined. A plain number
beside a vector stands for sixteen of itself. No index is checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from raycast.jit import compiled, inner

WIDTH = 16

Lanes = Any
"""A vector. It exists only inside compiled code."""

# Kernels allocate nothing, so they need no reference counts.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
kernel: Any = compiled(**_OPTIONS)
inlined: Any = inner(**_OPTIONS)

_I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
_ELEMENTS: dict[Any, Any] = {types.float32: ir.FloatType(), types.int32: _I32, types.boolean: ir.IntType(1)}


class _Vector(types.Type):
    def __init__(self, element: types.Type) -> None:
        self.element = element
        super().__init__(f"lanes({element})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(_ELEMENTS[kind.element], WIDTH))


_FLOATS, _INTS, _FLAGS = _Vector(types.float32), _Vector(types.int32), _Vector(types.boolean)


class _Builder:
    """What an operation needs to emit its instructions."""

    def __init__(self, context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        self.context, self.ir, self.kinds, self.values = context, builder, signature.args, values
        self.result = signature.return_type

    def number(self, index: int, kind: types.Type = types.int64) -> ir.Value:
        return self.context.cast(self.ir, self.values[index], self.kinds[index], kind)

    def vector(self, index: int, kind: _Vector) -> ir.Value:
        if isinstance(self.kinds[index], _Vector):
            return self.values[index]
        return self.spread(self.number(index, kind.element))

    def vectors(self, first: int = 0) -> list[ir.Value]:
        kind = _common(*self.kinds[first:])
        return [self.vector(index, kind) for index in range(first, len(self.values))]

    def spread(self, value: ir.Value) -> ir.Value:
        one = self.ir.insert_element(ir.VectorType(value.type, WIDTH)(ir.Undefined), value, _I32(0))
        return self.shuffle(one, one, [0] * WIDTH)

    def shuffle(self, first: ir.Value, second: ir.Value, order: list[int]) -> ir.Value:
        return self.ir.shuffle_vector(first, second, ir.VectorType(_I32, len(order))(order))

    def address(self, pointee: ir.Type) -> ir.Value:
        """Of the element of the first argument, taken as flat, that the second argument numbers."""
        array = self.context.make_array(self.kinds[0])(self.context, self.ir, self.values[0])
        return self.ir.bitcast(self.ir.gep(array.data, [self.number(1)]), pointee.as_pointer())

    def lane_addresses(self, pointee: ir.Type) -> list[ir.Value]:
        """The same, moved on by each lane of the third argument."""
        start = self.address(self.context.get_data_type(self.kinds[0].dtype))
        lanes = (self.ir.extract_element(self.values[2], _I32(lane)) for lane in range(WIDTH))
        pointer = pointee.as_pointer()
        return [self.ir.bitcast(self.ir.gep(start, [self.ir.zext(lane, _I64)]), pointer) for lane in lanes]

    def call(self, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
        shape = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.ir.call(cgutils.get_or_insert_function(self.ir.module, shape, f"llvm.{name}"), arguments)


def _common(*kinds: types.Type) -> Any:
    """The one kind of vector among `kinds`; otherwise None, which Numba takes as no match."""
    vectors = {kind for kind in kinds if isinstance(kind, _Vector)}
    return vectors.pop() if len(vectors) == 1 else None


def _operation(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function that emits instructions callable in kernels. `result` is a type, or finds it."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        _register(emit, result, emit, [(types.VarArg(types.Any),)])
        return emit

    return define


def _register(name: Any, result: Any, emit: Callable[..., Any], patterns: list[tuple[Any, ...]]) -> None:
    def typer(a=None, b=None, c=None, d=None, e=None):  # type: ignore[no-untyped-def]
        given = [kind for kind in (a, b, c, d, e) if kind is not None]
        return result if isinstance(result, types.Type) else result(*given)

    type_callable(name)(lambda context: typer)
    for pattern in patterns:
        lower_builtin(name, *pattern)(lambda *call: emit(_Builder(*call)))


def _binary(names: list[Any], for_floats: str, for_others: str, *symbol: str) -> None:
    def emit(b: _Builder) -> ir.Value:
        return getattr(b.ir, for_floats if _FLOATS in b.kinds else for_others)(*symbol, *b.vectors())

    result = (lambda *kinds: _common(*kinds) and _FLAGS) if symbol else _common
    for name in names:
        _register(name, result, emit, [(_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)])


_binary([operator.add], "fadd", "add")
_binary([operator.sub], "fsub", "sub")
_binary([operator.mul], "fmul", "mul")
_binary([operator.truediv], "fdiv", "sdiv")
_binary([operator.and_], "", "and_")
_binary([operator.or_], "", "or_")
_binary([operator.lshift], "", "shl")
_binary([operator.rshift], "", "lshr")
_binary([operator.eq], "fcmp_ordered", "icmp_signed", "==")
_binary([operator.lt], "fcmp_ordered", "icmp_signed", "<")
_binary([operator.gt], "fcmp_ordered", "icmp_signed", ">")


@_operation(_FLOATS)
def floats(b: _Builder) -> ir.Value:
    """floats(ints or a number)"""
    value = b.vector(0, _FLOATS)
    return b.ir.sitofp(value, b.context.get_value_type(_FLOATS)) if b.kinds[0] == _INTS else value


@_operation(_INTS)
def ints(b: _Builder) -> ir.Value:
    """ints(floats or a number), rounded towards zero"""
    value = b.vector(0, _INTS)
    return b.ir.fptosi(value, b.context.get_value_type(_INTS)) if b.kinds[0] == _FLOATS else value


@_operation(_FLOATS)
def fma(b: _Builder) -> ir.Value:
    """fma(x, y, z) is x * y + z, rounded once."""
    x, y, z = b.vectors()
    return b.call("fma.v16f32", x.type, x, y, z)


@_operation(_FLOATS)
def sqrt(b: _Builder) -> ir.Value:
    return b.call("sqrt.v16f32", b.values[0].type, b.values[0])


@_operation(lambda flags, *choices: _common(*choices))
def where(b: _Builder) -> ir.Value:
    """where(flags, if set, otherwise)"""
    return b.ir.select(b.values[0], *b.vectors(1))


def _extreme(b: _Builder, symbol: str) -> ir.Value:
    x, y = b.vectors()
    compare = b.ir.fcmp_ordered if _FLOATS in b.kinds else b.ir.icmp_signed
    return b.ir.select(compare(symbol, x, y), x, y)


@_operation(_common)
def minimum(b: _Builder) -> ir.Value:
    return _extreme(b, "<")


@_operation(_common)
def maximum(b: _Builder) -> ir.Value:
    return _extreme(b, ">")


@_operation(types.int64)
def least(b: _Builder) -> ir.Value:
    """least(ints) is the smallest lane."""
    return b.ir.sext(b.call("vector.reduce.smin.v16i32", _I32, b.values[0]), _I64)


@_operation(types.int64)
def bits(b: _Builder) -> ir.Value:
    """bits(flags) has lane i's flag in bit i."""
    return b.ir.zext(b.ir.bitcast(b.values[0], _I16), _I64)


@_operation(lambda value: _common(value) or types.int64)
def count_bits(b: _Builder) -> ir.Value:
    """count_bits(ints or a number)"""
    if b.kinds[0] == _INTS:
        return b.call("ctpop.v16i32", b.values[0].type, b.values[0])
    return b.ir.ctpop(b.number(0))


@_operation(lambda first, second: types.UniTuple(first, 2))
def zip_lanes(b: _Builder) -> ir.Value:
    """zip_lanes(a, b) is a0 b0 a1 b1 ..., in two vectors."""
    order = [lane + side for lane in range(WIDTH) for side in (0, WIDTH)]
    first, second = b.values
    halves = [b.shuffle(first, second, half) for half in (order[:WIDTH], order[WIDTH:])]
    return b.context.make_tuple(b.ir, b.result, halves)


@_operation(lambda first, second: types.UniTuple(first, 2))
def unzip_lanes(b: _Builder) -> ir.Value:
    """The inverse of zip_lanes."""
    first, second = b.values
    halves = [b.shuffle(first, second, list(range(start, 2 * WIDTH, 2))) for start in (0, 1)]
    return b.context.make_tuple(b.ir, b.result, halves)


def _held_by(array: types.Array, *place: types.Type) -> _Vector:
    return _FLOATS if array.dtype == types.float32 else _INTS


@_operation(_held_by)
def load(b: _Builder) -> ir.Value:
    """load(array, at). Elements narrower than 32 bits are taken as unsigned."""
    vector = b.ir.load(b.address(ir.VectorType(b.context.get_data_type(b.kinds[0].dtype), WIDTH)), align=1)
    return b.ir.zext(vector, b.context.get_value_type(b.result))


@_operation(types.none)
def store(b: _Builder) -> ir.Value:
    """store(array, at, vector)"""
    b.ir.store(b.values[2], b.address(b.values[2].type), align=4)
    return b.context.get_dummy_value()


@_operation(types.none)
def store_flagged(b: _Builder) -> ir.Value:
    """store_flagged(array, at, ints, flags) stores the flagged lanes side by side."""
    b.call("masked.compressstore.v16i32", ir.VoidType(), b.values[2], b.address(_I32), b.values[3])
    return b.context.get_dummy_value()


@_operation(types.none)
def store_triples(b: _Builder) -> ir.Value:
    """store_triples(array, at, x, y, z) stores x0 y0 z0 x1 ..., 16 bits each."""
    x, y, z = (b.ir.trunc(value, ir.VectorType(_I16, WIDTH)) for value in b.values[2:])
    both = list(range(2 * WIDTH))
    order = [lane + axis * WIDTH for lane in range(WIDTH) for axis in range(3)]
    triples = b.shuffle(b.shuffle(x, y, both), b.shuffle(z, z, both), order)
    b.ir.store(triples, b.address(triples.type), align=2)
    return b.context.get_dummy_value()


@_operation(_held_by)
def gather(b: _Builder) -> ir.Value:
    """gather(array, at, ints) is the 32 bits that start at element `at + ints`, for each lane."""
    # Sixteen plain loads are quicker than the gather instruction wherever that is microcoded.
    vector = b.context.get_value_type(b.result)(ir.Undefined)
    for lane, address in enumerate(b.lane_addresses(vector.type.element)):
        vector = b.ir.insert_element(vector, b.ir.load(address, align=1), _I32(lane))
    return vector


@_operation(types.none)
def prefetch(b: _Builder) -> ir.Value:
    """prefetch(array, at, ints) starts to bring in what `gather` would read. It may point anywhere."""
    for address in b.lane_addresses(_I8):
        b.call("prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))
    return b.context.get_dummy_value()
