import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellmodel.errors import DmaError, LocalStoreOverflow
from cellmodel.grid import cast, costs
from cellmodel.grid.cast import cast_frame
from raycast.errors import InputError
from raycast.grid.render import render
from raycast.grid.replay import Replay
from raycast.grid.scene import Scene
from raycast.settings import Casting, Sampling, View
from raycast.volume import Volume
from tests.raycast.grid import oracle
from tests.raycast.grid.oracle import BLOBS_RAMP, SHEARED, answers, blobs, ramp

angles = st.floats(-90, 90) | st.sampled_from([0, 45, 90])
views = st.builds(
    View,
    size=st.integers(1, 100),
    azimuth=angles.map(lambda angle: 2 * angle),
    elevation=angles,
    perspective=st.sampled_from([None, None, 30, 150]),
    pitch=st.sampled_from([None, 0.3, 1, 2.3]),
)
samplings = st.builds(
    Sampling, st.sampled_from(["fast", "quality"]), st.sampled_from([0.6, 1, 3]), st.booleans(), st.booleans()
)
castings = st.builds(
    Casting,
    spes=st.integers(0, 8),
    order=st.sampled_from(["brick", "brick", "ray"]),
    brick=st.sampled_from([(32, 32, 32), (8, 16, 8), (1024, 8, 4), (4, 2, 1)]),
    lanes=st.sampled_from([1, 8]),
)
volumes = st.builds(
    blobs, st.tuples(*[st.integers(2, 40)] * 3), st.integers(0, 9), axes=st.sampled_from([np.eye(3), SHEARED])
)


def rows_of(frame):
    """(pixel, x, y, z) of each sample, in the order of the trace."""
    rows = [np.column_stack([chunk.pixels, chunk.points]) for chunk in frame.chunks()]
    return np.concatenate(rows or [np.zeros((0, 4), np.int32)])


def by_pixel(rows):
    return rows[np.argsort(rows[:, 0], kind="stable")]


def replayed(scene, view, chunks, spoil=lambda voxels: voxels):
    replay = Replay(scene, view)
    for chunk in chunks:
        replay.feed(chunk, spoil(answers(scene.volume, chunk.points, scene.sampling.mode.voxels)))
    return replay.image


def same_bits(image, other):
    return image.shape == other.shape and image.tobytes() == other.tobytes()


@given(volumes, samplings, views, castings)
def test_plain_cast_and_replayed_pictures_are_equal_bit_for_bit(volume, sampling, view, casting):
    scene = Scene(volume, BLOBS_RAMP, sampling)
    frame, plain = cast_frame(scene, view, casting), render(scene, view)
    chunks = list(frame.chunks())
    assert same_bits(frame.image, plain)
    assert same_bits(replayed(scene, view, chunks), plain)
    assert frame.samples == sum(len(chunk.points) for chunk in chunks)
    assert all((chunk.points < volume.extent).all() for chunk in chunks)


@given(volumes, samplings, views, castings)
def test_every_casting_gives_each_ray_the_same_samples_in_the_same_order(volume, sampling, view, casting):
    scene = Scene(volume, BLOBS_RAMP, sampling)
    ours, plain = (by_pixel(rows_of(cast_frame(scene, view, each))) for each in (casting, Casting(1, "ray")))
    np.testing.assert_array_equal(ours, plain)


@pytest.mark.parametrize("view", [View(19, 33, 21), View(18, 290, 10, perspective=120, pitch=0.4)])
def test_without_skipping_the_trace_is_the_floor_of_every_position(view):
    volume, sampling = blobs(axes=SHEARED), Sampling(skip=False)
    expected = [
        np.column_stack([np.flatnonzero(inside), position[inside].astype(int)])
        for position, inside, _ in oracle.walk(volume, view, sampling)
    ]
    rows = rows_of(cast_frame(Scene(volume, BLOBS_RAMP, sampling), view, Casting(brick=(8, 8, 8))))
    assert len(rows) > 500
    np.testing.assert_array_equal(by_pixel(rows), by_pixel(np.concatenate(expected)))


def test_skipping_fetches_exactly_the_cells_that_can_show():
    voxels = np.zeros((70, 60, 90), np.uint16)
    voxels[40, 9, 81] = voxels[0, 59, 0] = 9
    faint, view = ramp((0, 1, 1, 1, 0), (9, 1, 1, 1, 0.01)), View(300, 25, 35)
    whole, skipped, coarse = (
        rows_of(cast_frame(Scene(Volume(voxels), faint, sampling), view))
        for sampling in (Sampling(skip=False), Sampling(), Sampling(skip_block=4))
    )
    shows = answers(Volume(voxels), whole[:, 1:], 8).any(axis=1)
    assert shows.any()
    np.testing.assert_array_equal(by_pixel(skipped), by_pixel(whole[shows]))
    in_blocks = (whole[:, None, 1:] // 4 == np.unique(skipped[:, 1:] // 4, axis=0)).all(axis=2).any(axis=1)
    np.testing.assert_array_equal(by_pixel(coarse), by_pixel(whole[in_blocks]))


def test_an_opaque_ray_is_fetched_to_the_end_of_its_run_of_eight():
    scene = Scene(blobs((40, 5, 5)), ramp((0, 1, 1, 1, 1)), Sampling())
    assert set(Counter(rows_of(cast_frame(scene, View(4, 0, 0, pitch=1)))[:, 0]).values()) == {8}


@pytest.mark.parametrize(("mode", "reach"), [("fast", (0, 1)), ("quality", (-1, 0, 1, 2))])
@pytest.mark.parametrize("view", [View(48, 140, -30), View(48, 20, 10, perspective=130, pitch=0.5)])
def test_all_spes_finish_a_box_before_any_starts_the_next(mode, reach, view):
    scene = Scene(blobs((30, 27, 21)), BLOBS_RAMP, Sampling(mode, skip=False))

    def visits_and_boxes(order):
        points = rows_of(cast_frame(scene, view, Casting(6, order, (8, 16, 8))))[:, 1:]
        bricks = np.hstack([(points + offset) // (8, 16, 8) for offset in reach])
        return 1 + np.diff(bricks, axis=0).any(axis=1).sum(), len(np.unique(bricks, axis=0))

    visits, boxes = visits_and_boxes("brick")
    assert visits == boxes > 20
    assert visits_and_boxes("ray")[0] > 3 * boxes


def test_lists_enter_the_trace_whole_in_the_order_of_modelled_time():
    frame = cast_frame(Scene(blobs((40, 40, 40)), BLOBS_RAMP, Sampling(skip=False)), View(70), keep=10_000)
    (chunk,) = frame.chunks()
    (lists,) = (batch for batch in frame.timing.timeline if batch.name == "list")
    assert (np.diff(lists.issued[lists.order]) >= 0).all()
    assert (np.diff(lists.order) < 0).any()
    np.testing.assert_array_equal(chunk.tasks.spes, lists.place[lists.order])
    # A ray's colour never leaves its SPE.
    owned = np.unique(np.column_stack([chunk.pixels, chunk.tasks.spes.repeat(chunk.tasks.samples)]), axis=0)
    assert len(owned) == len(np.unique(chunk.pixels))


@pytest.mark.parametrize("mode", ["fast", "quality"])
def test_more_spes_are_quicker_and_each_keeps_within_its_local_store(mode):
    scene = Scene(blobs((30, 30, 30)), BLOBS_RAMP, Sampling(mode, skip=False))
    frames = [cast_frame(scene, View(250, pitch=0.2), Casting(spes)) for spes in range(9)]
    seconds = [frame.timing.seconds for frame in frames]
    assert seconds == sorted(seconds, reverse=True)
    assert 5 < seconds[1] / seconds[6] <= 6.1
    assert len(frames[1].tiles) > len(frames[8].tiles)
    for frame in frames[1:]:
        assert 120 * 1024 < frame.timing.local_store_peak_bytes <= 256 * 1024
        assert frame.timing.dma_bytes > frame.samples * 2 * scene.sampling.mode.voxels
        assert same_bits(frame.image, frames[0].image)


@pytest.mark.parametrize(
    ("buffer", "size", "error"),
    [("TRANSFER_AND_SKIPPING", 198 * 1024, LocalStoreOverflow), ("VOXEL_BUFFER", 48 * 1024, DmaError)],
)
def test_the_machine_refuses_a_caster_that_breaks_its_rules(monkeypatch, buffer, size, error):
    monkeypatch.setattr(costs, buffer, size)
    with pytest.raises(error):
        list(cast_frame(Scene(blobs(), BLOBS_RAMP, Sampling(skip=False)), View(99), Casting(1)).chunks())


def test_chunks_and_memory_stay_bounded_as_samples_grow(monkeypatch):
    monkeypatch.setitem(cast.TILE_SAMPLES, "brick", 1 << 20)

    def samples_and_peak(step):
        scene = Scene(blobs((40, 40, 40)), BLOBS_RAMP, Sampling(step=step, skip=False))
        frame, progress = cast_frame(scene, View(128, pitch=0.3), threads=1), [0]
        tracemalloc.start()
        for chunk in frame.chunks():
            assert 0 < len(chunk.points) <= cast.CHUNK_SAMPLES
            progress.append(chunk.progress)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert progress == sorted(set(progress))
        assert progress[-1] == 1
        return frame.samples, peak

    samples_and_peak(100)
    (few, small), (many, large) = samples_and_peak(0.2), samples_and_peak(0.02)
    assert many > 9 * few
    assert large < 2 * small


def test_a_frame_with_nothing_in_it_has_no_chunks():
    frame = cast_frame(Scene(blobs(), ramp((0, 1, 1, 1, 0)), Sampling()), View(30))
    assert list(frame.chunks()) == []
    assert (frame.samples, frame.image.any()) == (0, False)


@pytest.mark.parametrize("column", range(32))
def test_the_replay_uses_each_of_the_given_voxels(column):
    scene, view = Scene(blobs(), BLOBS_RAMP, Sampling("quality")), View(16)
    frame = cast_frame(scene, view)
    image = replayed(scene, view, frame.chunks(), lambda voxels: voxels ^ np.eye(32, dtype=np.uint16)[column])
    assert not same_bits(image, frame.image)


def test_the_replay_notices_a_wrong_order_and_refuses_what_does_not_fit(monkeypatch):
    monkeypatch.setattr(cast, "CHUNK_SAMPLES", 1024)
    scene, view = Scene(blobs(), BLOBS_RAMP, Sampling()), View(64)
    chunks = list(cast_frame(scene, view, Casting(brick=(8, 8, 8))).chunks())
    assert same_bits(replayed(scene, view, chunks), render(scene, view))
    assert not same_bits(replayed(scene, view, chunks[::-1]), render(scene, view))
    with pytest.raises(InputError, match="another view"):
        replayed(scene, View(64, azimuth=31), chunks)
    with pytest.raises(InputError, match="voxels of shape"):
        replayed(scene, view, chunks, lambda voxels: voxels[1:])
