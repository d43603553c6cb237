import re
from pathlib import Path

import nbformat
import pandas as pd
import papermill
import pytest

from serlib import report
from serlib.book import execute
from serlib.corpora.demo import write_like_ears
from serlib.encoders.miniatures import miniature
from serlib.environment import Build, book_folder
from serlib.errors import SerlibError
from serlib.evaluation import evaluate
from serlib.experiment import Experiment

NOTEBOOKS = sorted(
    notebook for part in ("book", "notebooks") for notebook in book_folder().glob(f"{part}/*.ipynb")
)
NETWORK = book_folder() / "notebooks" / "06_bilstm_cnn.ipynb"
EMOFORMER, ABLATIONS = (NETWORK.with_stem(name) for name in ("05_emoformer", "07_ablations"))


def outputs(notebook):
    return [out for cell in nbformat.read(notebook, 4).cells for out in cell.get("outputs", [])]


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_notebook_runs_quick_without_a_warning(notebook, tmp_path, monkeypatch):
    assert outputs(notebook) == []
    declared = papermill.inspect_notebook(notebook)
    monkeypatch.chdir(tmp_path)
    assert all(parameter["help"] for parameter in declared.values())
    settings = {"quick": "true"} if declared else {}
    if notebook.stem in ("index", "08_leakage"):  # one corpus of each kind runs every line
        settings["corpus"] = "emodb,ravdess-long"
    if notebook.stem == "09_pretrained":
        settings["corpus"] = "emodb"
    if notebook.stem in ("09_pretrained", "10_your_corpus"):  # real ones have tests of their own
        settings["encoders"] = miniature("whisper")
    execute(notebook, Path("out.ipynb"), Build.SMOKE, **settings)
    shown = outputs("out.ipynb")
    assert [out.text for out in shown if out.output_type == "stream"] == []
    pages = [out.get("data", {}).get("text/html", "") for out in shown]
    assert any("<figcaption>" in html for html in pages)
    for html in pages:
        assert report.SMOKE in html or "computed just now" not in html


def test_one_protocol_alone_and_other_emotions_work_too(tmp_path):
    settings = {"corpus": "emodb", "protocol": "speaker", "emotions": "anger, sadness", "seed": 3}
    execute(NETWORK, tmp_path / "out.ipynb", Build.SMOKE, quick=True, jobs=1, **settings)
    (row,) = report.collect_scores([tmp_path / "out.ipynb"]).itertuples()
    assert (row.protocol, row.emotions, row.seed, row.folds) == (
        "speaker",
        ["anger", "sadness"],
        3,
        2,
    )


def result_table(notebook, anchor):
    pages = (out.get("data", {}).get("text/html", "") for out in outputs(notebook))
    (html,) = (page for page in pages if f'id="{anchor}"' in page)
    return html, re.findall(r"<td>(.*?)</td>", html)


def test_ears_fills_every_table(empty_data, tmp_path):
    write_like_ears(empty_data / "ears", 6)
    for notebook in (EMOFORMER, ABLATIONS):
        execute(notebook, tmp_path / notebook.name, Build.SMOKE, corpus="ears", quick=True)
    for notebook, number, n_cells in ((EMOFORMER, 2, 72), (EMOFORMER, 3, 48), (ABLATIONS, 4, 72)):
        html, cells = result_table(tmp_path / notebook.name, f"emoformer-table-{number}")
        assert "EARS (6 speakers)" in html
        assert len(cells) == n_cells
        assert all(0 <= float(cell) <= 1 for cell in cells)
    sizes = report.collect_scores([tmp_path / EMOFORMER.name])["emotions"].map(len)
    assert set(sizes) == {5, 7, 10, 23}


def test_one_real_speaker_fills_what_it_can_and_says_why_not_the_rest(p011, tmp_path):
    settings = {"corpus": "ears", "task": "sentences", "quick": True}
    execute(EMOFORMER, tmp_path / "out.ipynb", Build.SMOKE, **settings)
    html, cells = result_table(tmp_path / "out.ipynb", "emoformer-table-2")
    assert "EARS sentences (1 speaker)" in html
    assert "(a) Empty. With one recording of an emotion" in html
    assert "(b) Empty. With one speaker" in html
    plain, augmented = cells[3:12], cells[15:24]
    assert plain == ["(a)"] * 6 + ["(b)"] * 3
    assert augmented[3:] == plain[3:]
    assert all(0 <= float(cell) <= 1 for cell in augmented[:3])


def test_a_caption_names_the_settings_that_were_changed(monkeypatch):
    shown = []
    monkeypatch.setattr(report, "display", shown.append)
    run = evaluate(Experiment("demo", "lstm", seed=3, quick=True), jobs=1)
    report.show_table(run.curves, "Curves.", [run])
    assert "demo (synthetic audio): 6 emotions, unseen speakers, seed 3" in shown[0].data


def test_a_misspelt_parameter_stops_the_notebook(tmp_path):
    with pytest.raises(SerlibError, match="Did you mean 'seed'"):
        execute(NETWORK, tmp_path / "out.ipynb", Build.SMOKE, sede=3)
    with pytest.raises(SerlibError, match="holds no scores"):
        report.collect_scores([tmp_path / "out.ipynb"])


def run_from_guide(heading):
    guide = (book_folder() / "book" / "guide.md").read_text()
    namespace = {}
    exec(re.search(rf"## {heading}\n.*?```python\n(.*?)```", guide, re.DOTALL)[1], namespace)
    return namespace


def test_the_guides_sweep_gives_one_table(tmp_path, monkeypatch):
    (tmp_path / "notebooks").symlink_to(NETWORK.parent)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SERLIB_BUILD", Build.SMOKE)
    table = run_from_guide("Sweep a parameter")["table"]
    assert table["learning_rate"].tolist() == [0.0001, 0.001, 0.01]
    assert table["uar"].between(0, 1).all()
    assert table["uar"].nunique() > 1


def test_the_guides_own_model_beats_chance(emodb):
    assert run_from_guide("Use it from Python")["run"].summary()["uar_interval"][0] > 1 / 7


def test_labels_stay_text_in_a_table(monkeypatch):
    shown = []
    monkeypatch.setattr(report, "display", shown.append)
    report.show_table(pd.DataFrame({"<b>": ["<b>"]}, index=["<b>"]), "<b>")
    assert "<b>" not in shown[0].data
    assert shown[0].data.count("&lt;b&gt;") == 4
