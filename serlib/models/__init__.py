"""The models that have a name. To add one, write its file and give it a line here."""

from serlib.models import baselines, bilstm_cnn, emoformer, emoformer_baselines, estimators, probe
from serlib.training import Network

MODELS: dict[str, type[Network] | estimators.Estimator | probe.Probe] = {
    "fast": probe.FAST,
    "hardened": probe.HARDENED,
    "best": probe.BEST,
    "bilstm-cnn": bilstm_cnn.BiLSTMCNN,
    "cnn": bilstm_cnn.CNNAlone,
    "bilstm-transformer": bilstm_cnn.SequenceAlone,
    "bilstm-transformer-numbers": bilstm_cnn.SequenceOfNumbers,
    "bilstm-transformer-frames": bilstm_cnn.SequenceOfFrames,
    "lstm": baselines.LSTM,
    "transformer": baselines.Transformer,
    "lstm-transformer": baselines.LSTMTransformer,
    "emoformer": emoformer.EmoFormer,
    "emoformer-xvector": emoformer.OnXVector,
    "emoformer-both": emoformer.OnBoth,
    "emoformer-six": emoformer.SixConvolutions,
    "emoformer-six-xvector": emoformer.SixOnXVector,
    "emoformer-six-both": emoformer.SixOnBoth,
    "emoformer-no-transformer": emoformer.NoTransformer,
    "emoformer-over-time": emoformer.AttentionOverTime,
    "plain-cnn": emoformer_baselines.PlainCNN,
    "transformer-lstm": emoformer_baselines.TransformerLSTM,
    "stacked-lstm": emoformer_baselines.StackedLSTM,
    "stacked-gru": emoformer_baselines.StackedGRU,
    "transformer-bilstm": emoformer_baselines.TransformerBiLSTM,
    "logistic": estimators.LOGISTIC,
    "svm": estimators.SVM,
    "nearest-neighbour": estimators.NEAREST_NEIGHBOUR,
    "duration-logistic": estimators.DURATION_LOGISTIC,
    "duration-forest": estimators.DURATION_FOREST,
}
