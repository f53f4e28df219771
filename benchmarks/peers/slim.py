"""`rtrec`'s SLIM. A script of its own, since it runs in an environment without Tagtide.

Reads the workload as JSON, and writes the seconds that a bookmark and a list take, by mode.
"""

import json
import sys
import time
from collections import Counter

from rtrec.models import SLIM

REFITS = 20


def main() -> None:
    given = json.load(sys.stdin)
    history, saves = ([(*pair, 1.7e9, 1.0) for pair in given[key]] for key in ("history", "saves"))
    clock = getattr(time, given["clock"])
    model = SLIM(nn_feature_selection=50)
    # The L1 penalty leaves every weight of a rarer item at zero, and fitting those takes minutes.
    fewest = model.model.alpha * model.model.l1_ratio * len({save[0] for save in history})
    savers = Counter(save[1] for save in history)
    model.add_interactions([save for save in history if savers[save[1]] < fewest])
    model.fit([save for save in history if savers[save[1]] >= fewest], progress_bar=False)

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
