"""The papers' own numbers, quoted to stand beside ours. Nothing here is a result."""

import pandas as pd

# Kim & Lee, Electronics 12(19) 4034, 2023. Scores are in percent.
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

# Hasan et al., arXiv:2501.12682, 2025. All on EARS. Scores are precision, recall, F1 and accuracy.
EMOFORMER_EARS = {"speakers": 107, "emotions": 23, "mean": 14.51, "min": 1.92, "max": 30.59}
EMOFORMER_SPLIT = {"files": 749, "training": 2621, "test": 1124}
EMOFORMER_MACS = 35_041_444
EMOFORMER_SECONDS = 1.34
# The output shape of each layer, as height, width and channels.
EMOFORMER_TABLE_I = [
    *((13, 469, 16), (13, 469, 32), (6, 234, 32), (3, 117, 64), (1, 58, 64), (1, 58, 64)),
    *((64,), (64,), (64,), (7,)),
]
# By the features and whether they were augmented.
EMOFORMER_TABLE_II = {
    ("mfcc", False): (0.45, 0.41, 0.41),
    ("mfcc", True): (0.83, 0.83, 0.83),
    ("xvector", False): (0.22, 0.22, 0.21),
    ("xvector", True): (0.74, 0.74, 0.74),
    ("both", False): (0.56, 0.56, 0.55),
    ("both", True): (0.80, 0.80, 0.80),
}
# By the number of emotions.
EMOFORMER_TABLE_III = {
    5: (0.92, 0.91, 0.91, 0.90),
    7: (0.83, 0.83, 0.83, 0.83),
    10: (0.75, 0.72, 0.72, 0.72),
    23: (0.66, 0.65, 0.64, 0.65),
}
# By our model of the same kind.
EMOFORMER_TABLE_IV = {
    "plain-cnn": (0.69, 0.70, 0.71, 0.70),
    "transformer-lstm": (0.49, 0.39, 0.38, 0.39),
    "stacked-lstm": (0.64, 0.60, 0.61, 0.60),
    "stacked-gru": (0.65, 0.63, 0.64, 0.63),
    "transformer-bilstm": (0.69, 0.68, 0.68, 0.68),
    "emoformer": (0.83, 0.83, 0.83, 0.83),
}

# Cao et al. 2014: how often listeners named the acted emotion from the audio alone, in percent.
CREMAD_LISTENERS = 40.9

# The UAR of large pretrained encoders, by our name for the corpus: the system, its score, and
# whether its folds are ours. From EmoBox's leaderboard of June 2024, but for audEERING's own.
RECORDS = {
    "emodb": ("audEERING's emotion-tuned wav2vec 2.0", 93.38, True),
    "ravdess": ("Whisper large v3", 75.32, True),
    "cremad": ("Whisper large v3", 76.75, False),
    "emodb-emobox": ("WavLM large", 92.58, True),
    "cremad-emobox": ("Whisper large v3", 76.75, True),
}
