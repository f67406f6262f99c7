"""Builds a response from memory cycles of one class each."""

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.ports import response_layout, voxels

CLASS_OF_VOXELS = data.StructLayout({"voxels": voxels(8), "voxel_class": 2, "in_volume": 2, "last": 1})
"""`in_volume`: whether the low and the high side of an outer class lie inside the volume."""


class Gather(wiring.Component):
    """S fills all four classes, and VX, VY and VZ then replace their own.

    A neighbour outside the volume is left holding the S voxel beside it, which is the nearest edge voxel.
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "classes": In(stream.Signature(CLASS_OF_VOXELS)),
                "response": Out(stream.Signature(response_layout(1))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        fetched = self.classes.payload
        held = [
            Signal(voxel.shape(), name=f"voxel{index}", reset_less=True)
            for index, voxel in enumerate(self.response.payload.voxels)
        ]
        m.d.comb += [
            self.classes.ready.eq(self.response.ready | ~self.response.valid),
            self.response.payload.eq(Cat(held)),
        ]
        with m.If(self.classes.ready):
            m.d.sync += self.response.valid.eq(self.classes.valid & fetched.last)
        for index, voxel in enumerate(held):
            voxel_class, corner = divmod(index, 8)
            load = fetched.voxel_class == 0
            if voxel_class:
                load |= (fetched.voxel_class == voxel_class) & fetched.in_volume[
                    corner >> voxel_class - 1 & 1
                ]
            with m.If(self.classes.valid & self.classes.ready & load):
                m.d.sync += voxel.eq(fetched.voxels[corner])
        return m
