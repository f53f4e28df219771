"""`rtrec`'s SLIM. A script of its own, since it runs in an environment without Tagtide.

Reads the workload as JSON, and writes the seconds that a bookmark and a list take, by mode.
"""

import json
import sys
import time

from rtrec.models import SLIM

REFITS = 20


def main() -> None:
    given = json.load(sys.stdin)
    history, saves = ([(*pair, 1.7e9, 1.0) for pair in given[key]] for key in ("history", "saves"))
    clock = getattr(time, given["clock"])
    model = SLIM(nn_feature_selection=50)
    model.add_interactions(history)
    model.bulk_fit(progress_bar=False)

    start = clock()
    for save in saves[REFITS:]:
        model.add_interactions([save])
        model.recommend(save[0], top_k=given["top"])
    middle = clock()
    for save in saves[:REFITS]:
        model.fit([save], progress_bar=False)
        model.recommend(save[0], top_k=given["top"])
    end = clock()
    stale = (middle - start) / (len(saves) - REFITS)
    json.dump(
        {"without refitting": stale, "refitting the item": (end - middle) / REFITS}, sys.stdout
    )


if __name__ == "__main__":
    main()
