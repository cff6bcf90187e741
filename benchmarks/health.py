"""How often the health check flags a public server, as it is and when slowed: for docs/cloud.md.

    python benchmarks/health.py

Each server is set among the others that have its CPU and its threads a core.
"""

import pandas as pd

from cpulab.cloud import health, inputs, public

SPEEDS = (1.0, 0.7)
EACH = 10  # servers tried of each CPU


def flags(alike: pd.DataFrame) -> pd.DataFrame:
    """Whether any test flags each of some servers, at each speed."""
    tests = [test for test in inputs.MEASURED[2:] if health.tests_the_cpu(test)]
    scores = [health.scores_of(alike, test) for test in tests]
    rows = []
    for server in alike.sample(min(EACH, len(alike)), random_state=0).index:
        ran = [one for one in scores if server in one and len(one) > 1]
        pairs = [(health.Peers.of(one.drop(server)), one[server]) for one in ran]
        rows.append([any(p.is_far_above(speed * own) for p, own in pairs) for speed in SPEEDS])
    return pd.DataFrame(rows, columns=SPEEDS)


if __name__ == "__main__":
    groups = public.sound_servers().groupby(["cpu_name", "threads_per_core"])
    flagged = pd.concat(flags(alike) for _, alike in groups if len(alike) > 1)
    for speed, share in flagged.mean().items():
        print(f"at {speed:.0%} of its speed: {share:.1%} of {len(flagged)} servers are flagged")
