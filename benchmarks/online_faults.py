"""Random faults in whole sessions, in Chromium: uv run python -m benchmarks.online_faults [FAULTS]

Each session's trial file must equal the lab's for the keys that were pressed. In the first, being
offline lasts a minute.
"""

import sys
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path
from random import Random

from tests.online.faults import KINDS, Unlucky
from tests.online.served import Server
from tests.online.visitor import BRISK, opened

PATIENT = ["timing.response=60", "breaks.short=1"]  # This script is held up by its own faults.
STUDIES = {
    "menghi2021": [*PATIENT, "skip=[]", "breaks.long=1"],
    "klein4": ["learning.max_blocks=2"],
    "curriculum": PATIENT,
    "weather": [*PATIENT, "arms.hurried.timing.response=60"],
}

if __name__ == "__main__":
    wanted, done = int(sys.argv[1]) if sys.argv[1:] else 200, Counter[str]()
    with tempfile.TemporaryDirectory() as folder, opened() as browser:
        for seed in count():
            if done.total() >= wanted:
                break
            study, rng = [*STUDIES][seed % len(STUDIES)], Random(seed)
            kinds = rng.choices(KINDS, k=50) if seed else rng.sample(KINDS, len(KINDS))
            with (
                Server(Path(folder, str(seed)), study, changes=[*BRISK, *STUDIES[study]]) as server,
                Unlucky(browser, server, "U", kinds, seed, 2 if seed else 60) as visitor,
            ):
                done += visitor.play_through(0.15 if seed else 0.01)
            print(f"{study}: whole after {visitor.done.total()} faults.", flush=True)
    print(f"No trial was lost or doubled in {done.total()} faults: {dict(done)}")
