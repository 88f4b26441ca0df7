from tagtide.worker import pacing


def test_backoff_grows_to_its_cap_and_stays_there_for_a_year():
    backoff = pacing.Backoff(first=0.05, longest=2.0)
    waits = [backoff.next() for _ in range(2000)]
    assert waits[0] <= 0.05
    assert all(1.5 <= wait <= 2.0 for wait in waits[10:])


def test_batches_grow_under_a_fast_chain_and_shrink_under_a_slow_one(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(pacing.time, "perf_counter", lambda: now[0])
    size = pacing.BatchSize(1024)
    for seconds_a_document, settled in [(1e-5, 1024), (1 / 64, 16), (3.0, 1)]:
        for _ in range(5):
            with size.timing(size.count):
                now[0] += size.count * seconds_a_document
        assert abs(size.count - settled) <= (settled > 1)
