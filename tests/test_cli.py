import json
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from serlib.cli import main
from serlib.environment import results_folder
from serlib.experiment import Experiment
from serlib.store import folder_name


def test_evaluate_prints_scores_that_follow_from_the_stored_predictions(capsys):
    assert (
        main(["evaluate", "emodb", "--model", "bilstm-cnn", "--protocol", "kim-lee", "--json"]) == 0
    )
    printed = json.loads(capsys.readouterr().out)
    folder = folder_name(Experiment("emodb", "bilstm-cnn", "kim-lee").describe())
    file = results_folder() / folder / "predictions.parquet"
    table = pd.read_parquet(file).query("side == 'validation'")
    probabilities = table.filter(like="p_")
    guesses = probabilities.columns.str[2:][probabilities.to_numpy().argmax(axis=1)]
    assert printed["accuracy"] == pytest.approx(accuracy_score(table["emotion"], guesses))
    assert printed["uar"] == pytest.approx(balanced_accuracy_score(table["emotion"], guesses))
    assert printed["uar_interval"][0] < printed["uar"] < printed["uar_interval"][1]
    assert (printed["clips"], printed["speakers"]) == (454 - 46, 10)


def test_a_score_with_shared_speakers_says_so(capsys):
    main(["evaluate", "ravdess", "--model", "bilstm-cnn", "--protocol", "kim-lee"])
    assert "RAVDESS: speakers shared" in capsys.readouterr().out


def test_a_network_trains_for_as_many_epochs_as_are_asked(capsys):
    main(["evaluate", "demo", "--model", "lstm", "--epochs", "2", "--jobs", "1", "--json"])
    assert json.loads(capsys.readouterr().out)["epochs"] == 2


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate emodbb", "Did you mean 'emodb'"),
        ("evaluate emodb --seed 7", "serlib fetch emodb"),
        ("evaluate emodb --emotions angry fear", "Did you mean 'anger'"),
        ("evaluate demo --jobs 0", "jobs must be a whole number"),
        ("evaluate demo --device cuda:99", "no device 'cuda:99'"),
        ("evaluate demo --epochs 3", "--epochs is for the networks"),
        ("evaluate demo --model lstm --epochs 0", "epochs must be a whole number"),
        ("evaluate demo --sede 1", "--sede"),
        ("fetch ravdes", "Did you mean 'ravdess'"),
        ("fetch emodb", "SERLIB_OFFLINE"),
        ("", "COMMAND"),
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_status(empty_data, capsys, command, message):
    with pytest.raises(SystemExit) as stop:
        sys.exit(main(command.split()))
    output = capsys.readouterr()
    assert stop.value.code != 0
    assert output.out == ""
    assert output.err.count("\n") == 1
    assert message in output.err


def test_help_imports_no_heavy_library():
    program = "import sys, serlib.cli; print({'numpy', 'torch', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
