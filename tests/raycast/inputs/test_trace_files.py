import json
import math
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycast import trace_text
from raycast.errors import InputError
from raycast.settings import Mode
from raycast.trace import Trace
from raycast.trace_files import read_trace, write_native, write_text

POINTS = np.random.default_rng(0).integers(0, (65536, 40, 3), (500, 3)).astype(np.uint16)
TRACE = Trace((65536, 40, 3), Mode.QUALITY, lambda: iter(np.split(POINTS, [7, 7, 300])), {"volume": "tête"})


def points_of(trace):
    chunks = list(trace.chunks())
    assert all(chunk.dtype == np.uint16 and chunk.flags.c_contiguous for chunk in chunks)
    return [row for chunk in chunks for row in chunk.tolist()]


def read(folder, text, encoding="utf-8", **options):
    (folder / "t.txt").write_bytes(text.encode(encoding))
    return points_of(read_trace(folder / "t.txt", **options))


@pytest.mark.parametrize("write", [write_native, write_text])
def test_round_trip_twice_over(tmp_path, write, monkeypatch):
    monkeypatch.setattr(trace_text, "BLOCK", 100)
    assert write(tmp_path / "t", TRACE) == 500
    trace = read_trace(tmp_path / "t")
    assert (trace.extent, trace.mode, trace.made_by, trace.samples) == (
        TRACE.extent,
        TRACE.mode,
        TRACE.made_by,
        500,
    )
    assert points_of(trace) == points_of(trace) == POINTS.tolist()


def test_numpy_opens_both(tmp_path):
    write_native(tmp_path / "t.npz", TRACE)
    write_text(tmp_path / "t.txt", TRACE)
    with np.load(tmp_path / "t.npz") as archive:
        assert np.array_equal(np.concatenate([archive[name] for name in archive if "points" in name]), POINTS)
        assert json.loads(archive["header.json"])["version"] == 1
    assert np.array_equal(np.loadtxt(tmp_path / "t.txt"), POINTS)


def test_a_stored_version_1_trace_still_opens():
    trace = read_trace(Path(__file__).with_name("trace-v1.npz"))
    assert (trace.extent, trace.mode, trace.made_by) == ((300, 20, 10), Mode.QUALITY, {"order": "ray"})
    assert points_of(trace) == [[0, 0, 0], [1, 2, 3], [299, 19, 9]]


def test_a_later_version_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "t", "w") as archive:
        archive.writestr("header.json", '{"format": "voxmem trace", "version": 2}')
    with pytest.raises(InputError, match="version 2"):
        read_trace(tmp_path / "t")


@pytest.mark.parametrize("write", [write_native, write_text])
def test_options_replace_what_the_file_states(tmp_path, write):
    write(tmp_path / "t", TRACE)
    trace = read_trace(tmp_path / "t", (65536, 64, 64), Mode.FAST)
    assert (trace.extent, trace.mode) == ((65536, 64, 64), Mode.FAST)
    with pytest.raises(InputError, match=r"(sample|line) \d+.*outside the extent 65536x39x3"):
        points_of(read_trace(tmp_path / "t", (65536, 39, 3)))


@pytest.mark.parametrize("write", [write_native, write_text])
def test_a_cut_off_trace_is_refused(tmp_path, write):
    write(tmp_path / "t", TRACE)
    whole = (tmp_path / "t").read_bytes()
    for length in range(0, len(whole) - 1, 53):
        (tmp_path / "t").write_bytes(whole[:length])
        with pytest.raises(InputError):
            points_of(read_trace(tmp_path / "t"))


def test_a_flipped_bit_in_a_native_trace_is_refused(tmp_path):
    write_native(tmp_path / "t", TRACE)
    damaged = bytearray((tmp_path / "t").read_bytes())
    damaged[600] ^= 1
    (tmp_path / "t").write_bytes(damaged)
    with pytest.raises(InputError, match="damaged"):
        points_of(read_trace(tmp_path / "t"))


@pytest.mark.parametrize("write", [write_native, write_text])
def test_a_failed_write_keeps_the_old_file(tmp_path, write):
    def chunks():
        yield POINTS
        raise KeyboardInterrupt

    (tmp_path / "t").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "t", Trace(TRACE.extent, Mode.FAST, chunks))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_only_a_trace_that_says_so_may_be_empty(tmp_path):
    for write in (write_native, write_text):
        write(tmp_path / "t", Trace((4, 4, 4), Mode.FAST, lambda: iter([])))
        assert points_of(read_trace(tmp_path / "t")) == []
    for text in ("", "\n", "# nothing\nx y z\n"):
        with pytest.raises(InputError, match="no samples"):
            read(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "1 2 3\n4 5 6",
        "1\t2\t3\r\n4\t5\t6\r\n",
        "1,2,3\r4,5,6\r",
        "  1,  2,  3 # first\n\n# second\n4   5\t6\n",
        "x,y,z\n1 2 3\n4;5;6\n",
        '\ufeff"X","Y","Z"\n"1.5","2","3"\n,,\n"4","5","6"\n',
        "sep=;\nMy trace of 2026;;\n;;\nx;y;z\n1,5;2,25;3\n4,125;5;6,0\n",
        "2026 run\nx\ty\tz\n1,5\t2,5\t3,5\n4\t5\t6\n",
        "1,5 2,5 3,5\n4,0 5,0 6,0\n",
        '"1,5","2,5",3\n4,5,6\n',
        "z y x\n3 2 1\n6 5 4\n",
        ",x,y,z\n0,1,2,3\n1,4,5,6\n",
        ",x,y,z,\n,1,2,3,\n,4,5,6,\n",
        'x (voxels),note,y (voxels),z (voxels)\n1,"a, b",2,3\n4,,5,6\n',
        "#,x,y,z\n1,1,2,3\n2,4,5,6\n",
        "i j k\n1.000e+00 +2 .3e1\n45E-1 5. 6.999\n",
        "#NOTE first\n1 2 3\n####\n#7 8 9\n4 5 6#last\n",
        "1,2,3,\n4,5,6,\n",
        "# z y x\n3 2 1\n6 5 4\n",
        "# comment\n" * 7000 + "x y z\n1 2 3\n4 5 6\n",
    ],
    ids=lambda text: repr(text[:30]),
)
def test_text_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == [[1, 2, 3], [4, 5, 6]]


def test_text_is_utf_8_where_it_matters(tmp_path):
    assert read(tmp_path, "Tête\n1 2 3\n", "latin-1") == [[1, 2, 3]]
    with pytest.raises(InputError, match="UTF-8"):
        read(tmp_path, "x\ty\tz\r\n1\t2\t3\r\n", "utf-16")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 2", "expected 3 numbers"),
        ("1 2 3 4", "expected 3 numbers"),
        ("1,,2,3", "expected 3 numbers"),
        ("1,5;2", "expected 3 numbers"),
        ("1 two 3", "'two' is not a number"),
        ("one 2 3", "'one' is not a number"),
        ("#DIV/0!,2,3", "'#DIV/0!' is not a number"),
        ("1 2 3x", "'3x' is not a number"),
        ("1 2 3.4.5", "not a number"),
        ("1 nan 3", "outside"),
        ("1 2 1e999", "outside"),
        ("-0.5 2 3", "outside"),
        ("1 512 3", "position 1 512 3 is outside the extent 512x512x512"),
        ("1 65537 3", "outside"),
        ("1 18446744073709551617 3", "outside"),
    ],
)
@pytest.mark.parametrize("before", [0, 70])
def test_faults_name_the_file_and_line(tmp_path, line, message, before, monkeypatch):
    monkeypatch.setattr(trace_text, "BLOCK", 100)
    with pytest.raises(InputError, match=rf"t\.txt, line {before + 2}: .*{message}"):
        read(tmp_path, "# trace\n" + "1 2 3\n" * before + line + "\n4 5 6\n")


def test_words_below_the_first_row_are_not_a_header(tmp_path):
    with pytest.raises(InputError, match="line 2"):
        read(tmp_path, "1 2 3\nend of the trace\n4 5 6\n")


def test_a_comma_that_may_mark_thousands_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match="thousands"):
        read(tmp_path, "1,023;2;3\n", extent=(1024, 1024, 1024))
    assert read(tmp_path, "1,023;2,5;3\n1,023;2;3\n", extent=(1024, 1024, 1024)) == [[1, 2, 3]] * 2


numbers = st.builds(format, st.floats(0, 500), st.sampled_from([".0f", ".3f", ".18e", "g", "", ".2E"]))


@given(rows=st.lists(st.tuples(numbers, numbers, numbers), min_size=1), separator=st.sampled_from(" ,\t;"))
def test_any_spelling_of_a_number_gives_its_floor(tmp_path_factory, rows, separator):
    text = "\n".join(separator.join(row) for row in rows)
    assert read(tmp_path_factory.getbasetemp(), text) == [
        [math.floor(Decimal(n)) for n in row] for row in rows
    ]
