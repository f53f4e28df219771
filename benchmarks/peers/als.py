"""`implicit`'s alternating least squares, refitting one user after each bookmark."""

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks.workloads.platform import Platform, row
from benchmarks.workloads.traffic import Save

FACTORS = 64


class IncrementalAls:
    """Users' rows are built before the clock starts, and ids are never looked up."""

    def __init__(self, platform: Platform, saves: list[Save], top: int) -> None:
        self.top = top
        with threadpool_limits(1, "blas"):
            # An update solves exactly, so its cost does not depend on how well the model is fitted.
            self.model = AlternatingLeastSquares(FACTORS, iterations=1, random_state=0)
            self.model.fit(csr_matrix(platform.saves, dtype=np.float32), show_progress=False)
        self.rows: dict[tuple[int, int], csr_matrix] = {}
        held: dict[int, np.ndarray] = {}
        for user, item, _ in saves:
            items = held[user] = np.union1d(held.get(user, row(platform.saves, user)), [item])
            self.rows[user, item] = csr_matrix(
                (np.ones(len(items), np.float32), items, [0, len(items)]),
                shape=(1, platform.saves.shape[1]),
            )
        self.update_and_recommend(saves[0])  # fills its cache of the item factors' product

    def update_and_recommend(self, save: Save) -> object:
        items = self.rows[save.user, save.item]
        self.model.partial_fit_users([save.user], items)
        return self.model.recommend(save.user, items, N=self.top)
