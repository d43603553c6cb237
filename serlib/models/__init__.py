"""The models that have a name. To add one, write its file and give it a line here."""

from serlib.models import baselines, bilstm_cnn
from serlib.training import Network

MODELS: dict[str, type[Network]] = {
    "bilstm-cnn": bilstm_cnn.BiLSTMCNN,
    "cnn": bilstm_cnn.CNNAlone,
    "bilstm-transformer": bilstm_cnn.SequenceAlone,
    "bilstm-transformer-numbers": bilstm_cnn.SequenceOfNumbers,
    "bilstm-transformer-frames": bilstm_cnn.SequenceOfFrames,
    "lstm": baselines.LSTM,
    "transformer": baselines.Transformer,
    "lstm-transformer": baselines.LSTMTransformer,
}
