"""Bit scanning for Numba kernels."""

from collections.abc import Callable
from typing import cast

from numba.cpython.unsafe.numbers import trailing_zeros

lowest_bit = cast(Callable[[int], int], trailing_zeros)
"""The number of the lowest bit that is set, in one instruction."""
