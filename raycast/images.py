"""Pictures on disk."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from raycast.errors import InputError
from raycast.files import atomic_path, check_writable

Frame = NDArray[np.float32]
"""Rows x columns x premultiplied RGBA."""

SUFFIXES = (".png", ".gif", ".npy")
FRAME_MILLISECONDS = 50
# Pillow holds the whole of an animated PNG in memory.
MAX_PNG_PIXELS = 1 << 30


def check_image_path(path: Path, frames: int = 1, size: int = 1) -> None:
    """Refuse, before any work is done, what `save_frames` could not write."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a picture's name must end in {', '.join(SUFFIXES)}")
    check_writable(path)
    if path.suffix.lower() == ".png" and frames * size**2 > MAX_PNG_PIXELS:
        raise InputError(
            f"{path}: a .png holds at most {MAX_PNG_PIXELS // size**2} frames of {size}x{size};"
            " .gif and .npy have no limit"
        )


def to_picture(frame: Frame) -> Image.Image:
    """The frame over black, in 8-bit RGB."""
    return Image.fromarray(np.rint(np.clip(frame[..., :3], 0, 1) * 255).astype(np.uint8))


def save_frames(path: Path, frames: Iterable[Frame]) -> None:
    """Write one frame or several. Several make an animated .png or .gif, or give .npy a leading axis."""
    check_image_path(path)
    rest = iter(frames)
    first = next(rest, None)
    if first is None:
        raise InputError(f"{path}: there are no frames to write")
    with atomic_path(path) as scratch:
        if path.suffix.lower() == ".npy":
            _save_array(scratch, first, rest)
        elif path.suffix.lower() == ".gif":
            _save_gif(scratch, itertools.chain([first], rest))
        else:
            more = [to_picture(frame) for frame in rest]
            to_picture(first).save(
                scratch, save_all=bool(more), append_images=more, duration=FRAME_MILLISECONDS, loop=0
            )


def _save_gif(path: Path, frames: Iterable[Frame]) -> None:
    """Frame by frame, each with its own palette, where `Image.save` would hold them all."""
    with path.open("wb") as file:
        for number, frame in enumerate(frames):
            picture = to_picture(frame).quantize()
            if number == 0:
                file.writelines(GifImagePlugin.getheader(picture.copy(), info={"loop": 0})[0])
            file.writelines(
                GifImagePlugin.getdata(picture, duration=FRAME_MILLISECONDS, include_color_table=True)
            )
        file.write(b";")


def _save_array(path: Path, first: Frame, rest: Iterator[Frame]) -> None:
    """Stream the frames, then write the header again with their number."""

    def header(shape: tuple[int, ...]) -> dict[str, object]:
        return {"descr": "<f4", "fortran_order": False, "shape": shape}

    with path.open("wb") as file:
        # NumPy pads a header so that its first axis can grow in place.
        second = next(rest, None)
        npy.write_array_header_1_0(file, header(first.shape if second is None else (0, *first.shape)))
        count = 0
        for frame in itertools.chain([first], [] if second is None else [second], rest):
            frame.astype("<f4", copy=False).tofile(file)
            count += 1
        if count > 1:
            file.seek(0)
            npy.write_array_header_1_0(file, header((count, *first.shape)))
