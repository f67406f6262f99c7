"""The port list and the register map, as Markdown and C."""

from collections.abc import Iterable, Sequence

from hdl.port_list import Field, PortEntry
from hdl.register_map import Register
from hdl.top import MARK


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows))


def _page(title: str, settings: list[str], *blocks: str) -> str:
    return "\n".join([f"<!-- {MARK} -->\n# {title}\n", f"`{'`, `'.join(settings)}`\n", *blocks])


def _bits(field: Field) -> str:
    if field.stride:
        start = f"{field.offset} + " * bool(field.offset) + f"{field.stride}*i"
        return f"`[{start} +: {field.width}]`, i from 0 to {field.count - 1}"
    return f"`[{field.offset + field.width - 1}:{field.offset}]`"


def ports_page(modules: dict[str, list[PortEntry]], settings: list[str]) -> str:
    blocks = []
    for module, ports in modules.items():
        rows = ((f"`{port.name}`", port.direction, port.width, port.meaning) for port in ports)
        fields = ((f"`{port.name}`", f"`{f.name}`", _bits(f)) for port in ports for f in port.fields)
        blocks += [
            f"## Module `{module}`\n",
            _table(("Port", "Direction", "Bits", "Meaning"), rows),
            _table(("Port", "Field", "Bits"), fields),
        ]
    return _page("Ports", settings, *blocks)


def registers_page(registers: list[Register], settings: list[str]) -> str:
    rows = (
        (
            f"0x{offset:02X}",
            f"`{name.upper()}`",
            f"{accepts[0]} to {accepts[-1]}" if accepts else "read only",
            f"0x{reset:X}",
            meaning,
        )
        for name, offset, meaning, reset, accepts in registers
    )
    return _page(
        "Registers",
        settings,
        "Each holds 32 bits. Any access that this table does not allow answers SLVERR and changes nothing.\n",
        _table(("Offset", "Name", "Can be written", "After reset", "Meaning"), rows),
    )


def registers_header(registers: list[Register]) -> str:
    lines = [f"/* {MARK} Byte offsets of the AXI4-Lite registers. */", "#pragma once"]
    for register in registers:
        lines += [
            "",
            f"/* {register.meaning} */",
            f"#define VOXMEM_{register.name.upper()} 0x{register.offset:02X}u",
        ]
    return "\n".join(lines) + "\n"
