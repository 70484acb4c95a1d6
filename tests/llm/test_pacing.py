import asyncio
import threading
import time

from judgeflow.llm.pacing import PRIORITY, REFUSALS, Pacer
from tests.helpers import enthymemes, for_providers


def test_concurrency_holds_over_both_roles(run, lab):
    lock, seen = threading.Lock(), [0]

    def script(call):
        for step in (1, -1):
            with lock:
                seen.append(seen[-1] + step)
            time.sleep(0.02 * (step > 0))

    lab.script = script
    for_providers("concurrency = 3")
    enthymemes(10)
    run(judge=["lab:judge"])
    assert max(seen) == 3


def test_a_limit_lowers_the_concurrency_and_successes_raise_it():
    pacer = Pacer(16)
    assert not any(pacer.refused(time.monotonic(), 1) for _ in range(REFUSALS - 1))
    early = time.monotonic()
    assert pacer.refused(early, 1)
    assert not any(pacer.refused(early, 1) for _ in range(50)), "one burst is one lesson"
    assert pacer.allowed == 8
    for _ in range(100):
        pacer.accepted()
    assert pacer.allowed == 16


def test_a_burst_sets_the_pace_though_its_refusals_come_before_any_reply():
    async def main():
        pacer = Pacer(64)
        burst = [await pacer.turn() for _ in range(64)]
        for sent in burst[20:]:
            pacer.refused(sent, 1)
        return [await pacer.turn() for _ in range(5)]

    times = asyncio.run(main())
    assert times[-1] - times[0] > 3 / 20


def test_earlier_rows_go_first_and_a_cancelled_request_frees_its_slot():
    pacer, order = Pacer(1), []

    async def request(priority):
        PRIORITY.set(priority)
        async with pacer.slot():
            await asyncio.sleep(0.001)
            order.append(priority)

    async def main():
        tasks = [asyncio.create_task(request(priority)) for priority in (9, 5, 3, 1, 4)]
        await asyncio.sleep(0)
        tasks[0].cancel()
        tasks[2].cancel()
        await asyncio.wait(tasks, timeout=5)

    asyncio.run(main())
    assert order == [1, 4, 5]


def test_a_limit_that_is_known_takes_fewer_refusals_to_find_again():
    def refusals_until_it_slows():
        return next(n for n in range(1, 99) if pacer.refused(time.monotonic(), 1))

    pacer = Pacer(16)
    assert [refusals_until_it_slows() for _ in range(3)] == [5, 2, 2]


def test_the_pause_at_a_limit_does_not_count_towards_the_hosts_rate(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("judgeflow.llm.pacing.monotonic", lambda: clock[0])

    async def sleep(seconds):
        clock[0] += seconds + 1e-9

    async def main():
        pacer = Pacer(64)
        for accepted, refused in ((20, REFUSALS), (40, 2)):
            sent = [await pacer.turn() for _ in range(accepted + refused)]
            for time_sent in sent[accepted:]:
                pacer.refused(time_sent, 1)
        return [await pacer.turn() for _ in range(11)]

    monkeypatch.setattr(asyncio, "sleep", sleep)
    times = asyncio.run(main())
    assert 17 < 10 / (times[-1] - times[0]) < 20
