import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycast.camera import Camera
from raycast.errors import InputError
from raycast.settings import Casting, Mode, Order, Sampling, View, turn

LOW, HIGH = (-1, 2, 3), (4, 5, 10)
views = st.builds(
    View, st.integers(1, 600), st.floats(-720, 720), st.floats(-90, 90), st.none() | st.floats(1, 170)
)


@given(views, st.floats(0, 1), st.floats(0, 1))
def test_a_point_on_a_ray_projects_to_its_pixel(view, row, column):
    camera = Camera.facing(view, LOW, HIGH)
    origin, direction = camera.rays(row * view.size, column * view.size)
    assert np.linalg.norm(direction) == pytest.approx(1)
    assert camera.project(origin + 3 * direction)[:2] == pytest.approx(
        [row * view.size, column * view.size], abs=1e-6
    )


@given(views)
def test_the_whole_box_is_in_front_of_the_eye_and_in_the_picture(view):
    projected = Camera.facing(view, LOW, HIGH).project(list(itertools.product(*zip(LOW, HIGH, strict=True))))
    assert projected[:, 2].min() > 0
    assert abs(projected[:, :2] - (view.size - 1) / 2).max() <= view.size / 2 + 1e-6


def test_the_eye_lies_where_the_angles_say_with_z_up():
    camera = Camera.facing(View(10, 90, 30, perspective=90, pitch=2), LOW, HIGH, spacing=0.5)
    assert camera.eye - camera.centre == pytest.approx([0, 5 * math.sqrt(3) / 2, 2.5])
    assert camera.right == pytest.approx([-1, 0, 0])
    assert camera.up[2] > 0


def test_a_point_is_nothing_to_look_at():
    with pytest.raises(InputError, match="nothing to look at"):
        Camera.facing(View(), LOW, LOW)


def test_a_turn_starts_at_the_view():
    assert turn(View(8, 10, 5), 3) == [View(8, azimuth, 5) for azimuth in (10, 130, 250)]


def test_plain_strings_name_modes_and_orders():
    assert Sampling("quality").mode is Mode.QUALITY
    assert Casting(order="ray").order is Order.RAY


@pytest.mark.parametrize(
    ("settings", "name", "values"),
    [
        (View, "size", [0, -1, 8193, 2.5]),
        (View, "azimuth", [math.nan, math.inf]),
        (View, "elevation", [math.nan, -math.inf]),
        (View, "perspective", [0, -30, 180, math.nan]),
        (View, "pitch", [0, -1, math.nan, math.inf]),
        (Sampling, "mode", ["best"]),
        (Sampling, "step", [0, -1, math.nan, math.inf]),
        (Sampling, "opacity_unit", [0, -1, math.nan, math.inf]),
        (Sampling, "skip_block", [0, 3, 16]),
        (Casting, "spes", [-1, 9]),
        (Casting, "order", ["scan"]),
        (Casting, "brick", [(32, 32), (32, 24, 32), (0, 1, 1)]),
        (Casting, "lanes", [0, 4]),
        (lambda frames: turn(View(), frames), "frames", [0, -1, 100_001]),
    ],
)
def test_a_bad_setting_is_refused_by_name(settings, name, values):
    for value in values:
        with pytest.raises(InputError, match=name.replace("_", "-")):
            settings(**{name: value})
