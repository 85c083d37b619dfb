import random
import tracemalloc

import pytest

from repld_kernel import memory
from repld_kernel.work.sizes import measure

MACHINE = {"proc/meminfo": "MemTotal: 8000 kB\nMemAvailable: 4000 kB\n", "proc/self/status": "VmRSS:\t 10 kB\n"}


@pytest.mark.parametrize(
    ("files", "available", "limit"),
    [
        ({}, 4000 * 1024, 8000 * 1024),
        (
            {
                "proc/self/cgroup": "0::/user/app\n",
                "sys/fs/cgroup/user/app/memory.max": "max\n",
                "sys/fs/cgroup/user/memory.max": "1000\n",
                "sys/fs/cgroup/user/memory.current": "900\n",
                "sys/fs/cgroup/user/memory.stat": "anon 600\ninactive_file 200\nactive_file 100\n",
            },
            400,
            1000,
        ),
        (
            {
                "proc/self/cgroup": "5:cpu:/other\n4:memory:/docker/abc\n",
                "sys/fs/cgroup/memory/memory.limit_in_bytes": "2000\n",
                "sys/fs/cgroup/memory/memory.usage_in_bytes": "1900\n",
                "sys/fs/cgroup/memory/memory.stat": "total_inactive_file 50\n",
            },
            150,
            2000,
        ),
    ],
)
def test_the_tightest_limit_counts_and_the_file_cache_does_not(tmp_path, files, available, limit):
    for name, text in (MACHINE | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory.read(str(tmp_path)) == {"used": 10 * 1024, "available": available, "limit": limit}


def graph(nodes, edges):
    pick = random.Random(1).choice
    made = [[] for _ in range(nodes)]
    for node in made:
        node += (pick(made) for _ in range(edges))
    return made


@pytest.mark.parametrize(
    "make",
    [
        lambda: [{"id": 1000 + n, "name": f"name {n}"} for n in range(5000)],
        lambda: {f"part {k}": [str(n) * 9 for n in range(2000)] for k in range(20)},
        lambda: ["x" * 10_000] * 1000,
        lambda: graph(2000, 12),
        lambda: graph(2000, 50),
    ],
)
def test_a_size_is_near_what_was_allocated(make):
    tracemalloc.start()
    value = make()
    allocated = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 0.5 < measure(value).bytes / allocated < 2


def test_a_generator_is_small():
    assert measure([(n for n in [1]), *range(1000)]).bytes < 100_000
