"""The code that the book's notebooks share.

Imports run one way: audio, corpora, augment, training, features, models, protocols, experiment,
evaluation, report. None of them is imported here, so that ``serlib --help`` answers at once.
"""

import os

# Both libraries would otherwise report to their makers. They read this when they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
