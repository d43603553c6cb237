"""The papers' own numbers, in percent, quoted to stand beside ours. Nothing here is a result."""

import pandas as pd

# Kim & Lee, Electronics 12(19) 4034, 2023.
KIM_LEE_TABLE_1 = pd.DataFrame(
    {"emodb": [127, 46, 69, 71, 79, 62], "ravdess": [192, 192, 192, 192, 96, 192]},
    index=["anger", "disgust", "fear", "happiness", "neutral", "sadness"],
)
KIM_LEE_TRIMMED_SECONDS = {"emodb": 2.62, "ravdess": 2.12}
KIM_LEE_SPECTROGRAM_SHAPE = {"emodb": (128, 79), "ravdess": (128, 188)}
KIM_LEE_TABLE_2 = pd.DataFrame(
    {
        "emodb": [96.88, 93.75, 87.50, 87.50, 93.75, 90.62, 81.25, 84.38, 81.25, 93.75],
        "ravdess": [71.88, 78.12, 67.81, 78.12, 70.31, 67.81, 65.62, 67.19, 69.38, 72.50],
    },
    index=range(1, 11),
)
KIM_LEE_TEN_FOLD_MEAN = {"emodb": 89.06, "ravdess": 70.87}
KIM_LEE_TABLE_3 = {
    "WA": {"emodb": 95.65, "ravdess": 79.34},
    "UA": {"emodb": 95.65, "ravdess": 80.19},
}
KIM_LEE_TABLE_4 = {
    "bilstm-transformer": {"emodb": 89.13, "ravdess": 76.42},
    "cnn": {"emodb": 85.62, "ravdess": 70.15},
}
# Earlier work as the paper quotes it: authors, features, our model of the same kind, and scores.
KIM_LEE_TABLE_5 = [
    ("Parry et al.", "MFCC", "lstm", {"emodb": 59.67, "ravdess": 53.97}),
    ("Kerkeni et al.", "modulation spectra + MFCC", "lstm", {"emodb": 83.0}),
    ("Jing et al.", "log-mel", "transformer", {"emodb": 74.9}),
    ("Andayani et al.", "MFCC", "lstm-transformer", {"emodb": 85.55, "ravdess": 75.62}),
    ("Kim & Lee", "feature set + mel", "bilstm-cnn", KIM_LEE_TABLE_3["UA"]),
]
