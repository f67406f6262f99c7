import numpy as np
import pytest

from cellmodel.errors import DependencyCycle, DmaError, LocalStoreOverflow, MachineError
from cellmodel.machine import Machine, Program, TileCache
from cellmodel.scheduler import PPE
from cellmodel.tasks import TaskManager

MEMORY = np.arange(1 << 17, dtype=np.float32)


def square(spe, numbers, squares):
    squares[:] = numbers**2
    spe.compute(len(numbers))


def timed(function, *inputs, **program):
    manager = TaskManager(Machine(1), Program(**program))
    task = manager.add(function, inputs)
    return task, manager.run()


@pytest.mark.parametrize("spes", [0, 1, 6])
def test_tasks_really_run_in_the_order_of_their_dependencies(spes):
    numbers, squares, total = np.arange(8192.0).reshape(8, -1), np.empty((8, 1024)), np.zeros(1)
    manager = TaskManager(Machine(spes))
    last = manager.add(lambda spe, each, out: out.fill(each.sum()), [squares], [total], place=PPE)
    parts = [manager.add(square, [row], [out]) for row, out in zip(numbers, squares, strict=True)]
    for part in parts:
        last.wait_for(part)
    timing = manager.run()
    assert total == (numbers**2).sum()
    assert last.finished == timing.seconds >= max(part.finished for part in parts)
    assert len({part.ran_on for part in parts}) == max(spes, 1)
    assert timing.dma_bytes == 2 * numbers.nbytes * (spes > 0)


def test_waiting_for_a_finished_task_returns_at_once():
    seconds = []
    for waits in (False, True):
        manager = TaskManager()
        first = manager.add(lambda spe: spe.compute(1000))
        manager.run()
        manager.add(lambda spe: spe.compute(1000), after=[first] * waits)
        seconds.append(manager.run().seconds)
    assert seconds[0] == seconds[1] > first.finished


def test_a_cycle_is_named_before_anything_runs():
    manager = TaskManager()
    manager.add(lambda spe: pytest.fail("ran"))
    hen = manager.add(print, name="hen")
    hen.wait_for(manager.add(print, name="egg", after=[hen]))
    with pytest.raises(DependencyCycle, match="hen waits for egg waits for hen"):
        manager.run()


def test_data_arrives_only_with_its_tag_and_computing_hides_the_wait():
    def fetch(spe, meanwhile):
        first, second = spe.allocate(MEMORY[:32]), spe.allocate(MEMORY[:32])
        spe.get(first, MEMORY[:32], tag=3)
        spe.get(second, MEMORY[32:64], tag=31)
        spe.compute(meanwhile)
        spe.wait(3)
        assert (first == MEMORY[:32]).all()
        assert np.isnan(second).all()
        spe.wait(31)
        spe.compute(1000 - meanwhile)

    exposed, hidden = (timed(lambda spe, cycles=cycles: fetch(spe, cycles))[1] for cycles in (0, 1000))
    assert (exposed.seconds - hidden.seconds) * 3.2e9 == pytest.approx(480 + 128 * 3.2 / 22.8)
    assert hidden.local_store_peak_bytes == 48 * 1024 + 256


def test_the_seventeenth_command_waits_for_a_place_in_the_queue():
    def stall_after(count):
        def put(spe):
            for _ in range(count):
                spe.put(MEMORY[:4096], np.empty(4096, np.float32))
            spe.send(int(spe.stalled))
            spe.wait()

        return timed(put)[0].mail[0]

    assert stall_after(16) == 16 * 30
    assert stall_after(17) > 128 * 128 * 3.2 / 22.8


def test_the_tile_cache_lasts_across_tasks():
    tiles = MEMORY.reshape(-1, 64)
    manager = TaskManager(Machine(1), Program(cache=TileCache(256, 4)))
    tasks = [
        manager.add(lambda spe: [spe.send(int(spe.tile(tiles[n])[0])) for n in (0, 1, 2)]) for _ in range(2)
    ]
    timing = manager.run()
    assert tasks[1].mail == [0, 64, 128]
    assert (timing.cache_misses, timing.cache_hits) == (3, 3)


def test_a_block_of_a_matrix_is_a_list_of_its_rows():
    assert timed(lambda spe, block: None, MEMORY.reshape(512, 256)[:10, 32:64])[1].dma_transfers == 10


@pytest.mark.parametrize(
    ("function", "inputs", "error", "rule"),
    [
        (print, [MEMORY[:3]], DmaError, "size rule"),
        (print, [MEMORY[1:5]], DmaError, "alignment rule"),
        (print, [MEMORY[:8192:2]], DmaError, "list rule"),
        (print, [MEMORY[:60].reshape(10, 6)[:, :4]], DmaError, "alignment rule"),
        (print, [MEMORY], LocalStoreOverflow, "read buffers"),
        (lambda spe: spe.allocate(MEMORY), [], LocalStoreOverflow, "own buffers"),
        (lambda spe: spe.wait(32), [], DmaError, "tags are 0 to 31"),
        (lambda spe: spe.get(np.empty(4, np.float32), MEMORY[:4], 5), [], DmaError, "waiting for tag 5"),
        (lambda spe: spe.get(np.empty(8, np.float32)[1:5], MEMORY[:4]), [], DmaError, "alignment rule"),
        (lambda spe: spe.get(np.empty(8, np.float32)[1:2], MEMORY[:1]), [], DmaError, "low four bits"),
        (lambda spe: spe.send(2**32), [], MachineError, "mailbox rule"),
        (lambda spe: spe.tile(MEMORY[:64]), [], MachineError, "cache"),
    ],
)
def test_a_broken_rule_is_named(function, inputs, error, rule):
    with pytest.raises(error, match=rule):
        timed(function, *inputs)
