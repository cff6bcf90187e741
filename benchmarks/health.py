"""How often the health check flags a public server, as it is and when slowed: for docs/cloud.md.

    python benchmarks/health.py

Each server is set among the others that have its CPU, as the report would set it.
"""

import pandas as pd

from cpulab.cloud import health, inputs, public

SPEEDS = (1.0, 0.7)
EACH = 10  # servers tried of each CPU


def flags(cpu: str, threads_per_core: int, alike: pd.DataFrame) -> pd.DataFrame:
    """Whether any test flags each of some servers, at each speed."""
    scores = {test: health.peers_of(cpu, test, threads_per_core) for test in inputs.MEASURED[2:]}
    rows = []
    for server in alike.sample(min(EACH, len(alike)), random_state=0).index:
        ran = [(test, s[server], s.drop(server)) for test, s in scores.items() if server in s]
        rows.append(
            [
                any(
                    health.among_peers(None, test, cpu, speed * score, peers).far_below
                    for test, score, peers in ran
                )
                for speed in SPEEDS
            ]
        )
    return pd.DataFrame(rows, columns=SPEEDS)


if __name__ == "__main__":
    groups = public.sound_servers().groupby(["cpu_name", "threads_per_core"])
    flagged = pd.concat(flags(*key, alike) for key, alike in groups if len(alike) > 1)
    for speed, share in flagged.mean().items():
        print(f"at {speed:.0%} of its speed: {share:.1%} of {len(flagged)} servers are flagged")
