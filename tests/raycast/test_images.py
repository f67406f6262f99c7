import numpy as np
import pytest
from PIL import Image, ImageSequence

from raycast.errors import InputError
from raycast.images import check_image_path, save_frames

FRAMES = (np.random.default_rng(0).integers(0, 256, (12, 6, 6, 4)) / 255).astype(np.float32)


@pytest.mark.parametrize("count", [1, 2, 12])
def test_an_array_has_a_leading_axis_only_for_several_frames(tmp_path, count):
    save_frames(tmp_path / "frames.NPY", iter(FRAMES[:count]))
    np.testing.assert_array_equal(
        np.load(tmp_path / "frames.NPY"), FRAMES[:count] if count > 1 else FRAMES[0], strict=True
    )


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("name", ["picture.png", "picture.GIF"])
def test_pictures_hold_every_frame_over_black(tmp_path, name, count):
    save_frames(tmp_path / "new" / name, iter(FRAMES[:count]))
    with Image.open(tmp_path / "new" / name) as picture:
        frames = [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(picture)]
    np.testing.assert_array_equal(frames, np.rint(FRAMES[:count, ..., :3] * 255))


@pytest.mark.parametrize("name", ["old.npy", "old.gif"])
def test_a_failure_on_the_way_keeps_the_old_file(tmp_path, name):
    def frames():
        yield from FRAMES
        raise InputError("stop")

    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match="stop"):
        save_frames(tmp_path / name, frames())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_what_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "folder.png").mkdir()
    for name, frames, cause in [
        ("a.jpg", 1, "must end in"),
        ("folder.png", 1, "folder"),
        ("a.png", 5000, "4096"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_image_path(tmp_path / name, frames, 512)
    with pytest.raises(InputError, match="no frames"):
        save_frames(tmp_path / "a.png", [])
