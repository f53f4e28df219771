"""What the report calls its models and measures."""

BASELINES = ["popular_fn", "random_fn", "popular_nonefn", "random_nonefn"]
ABLATIONS = ["traditional_iu", "traditional_it", "traditional_it_unsmoothed"]

MODELS = {
    "rscore": "RScore over the user's network, without fill.",
    "rscore_fill": "RScore, with short lists topped up from the whole platform.",
    "blend": "The blend ranker.",
    "popular_fn": "The items that most of the user's neighbors saved.",
    "random_fn": "Random items of the user's neighbors.",
    "popular_nonefn": "The most saved items of as many random users outside the network.",
    "random_nonefn": "Random items of those outsiders.",
    "traditional_iu": "RScore with a prior that counts neighbors without weighing them.",
    "traditional_it": "RScore without weights on the user's tags.",
    "traditional_it_unsmoothed": "The same without smoothing: one missing tag zeroes a score.",
}

MEASURES = {
    "ndcg": "nDCG",
    "precision": "Precision",
    "recall": "Recall",
    "quality": "Quality",
    "raw_quality": "Raw quality",
    "diversity": "Diversity",
    "cooccurrence": "Co-occurrence",
}

DEFINITIONS = {
    "nDCG": "Held-out items in the list, each counting 1/log2(rank + 1), over the best possible.",
    "Precision, recall": "Those hits over the list's length, and over all held-out items.",
    "Quality": "The mean of 1 - arccos(cos)/π between the vectors of listed and held-out items. "
    "Unrelated vectors give 0.5.",
    "Raw quality": "The mean cosine itself. Unrelated vectors give 0.",
    "Diversity": "1 - the same scaled cosine, between the items of one list.",
    "Co-occurrence": "The Jaccard index of the listed and the held-out items' keywords.",
    "Coverage": "The share of the training part's items that is in somebody's list.",
}
