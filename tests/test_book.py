import re

import nbformat
import pytest

from serlib import book
from serlib.cli import main
from serlib.errors import SerlibError


def test_with_no_corpus_the_book_has_the_real_results_and_names_the_stand_in(
    empty_data, tmp_path, capsys
):
    assert main(["book", "--strict", "--out", str(tmp_path / "out")]) == 0
    assert "serlib fetch emodb" in capsys.readouterr().err
    pages = {page.stem: page.read_text() for page in (tmp_path / "out/html").glob("*/*.html")}
    everything = "".join(pages.values())

    counts = {"kim-lee-table": 5, "kim-lee-figure": 4, "emoformer-table": 4, "emoformer-figure": 3}
    from_audio = {"kim-lee-figure-1", "kim-lee-figure-2", "emoformer-figure-1"}
    from_modules = {"kim-lee-figure-3", "emoformer-table-1", "emoformer-figure-2"}
    for item in (f"{kind}-{n + 1}" for kind, count in counts.items() for n in range(count)):
        (figure,) = re.findall(rf'id="{item}".*?</figure>', everything, re.DOTALL)
        assert ("demo (synthetic audio)" in figure) == (item in from_audio)
        assert ("the audio was not checked" in figure) == (item not in from_audio | from_modules)
        if item.startswith("emoformer") and item not in from_audio | from_modules:
            assert "cremad-long (stand-in for EARS)" in figure
    (scoreboard,) = re.findall(r'id="scoreboard".*?</figure>', pages["index"], re.DOTALL)
    links = re.findall(r'href="../notebooks/(\w+)\.html#([\w-]+)"', scoreboard)
    assert (
        len(links) == len(re.findall("[Rr]eproduced<|Inconclusive<|Needs EARS<", scoreboard)) == 7
    )
    assert scoreboard.count("Needs EARS") == 3
    assert all(f'id="{anchor}"' in pages[page] for page, anchor in links)
    for name in ("index", *(name for name in pages if name.startswith(("0", "10", "11")))):
        absent = "Emo-DB" if name.startswith("1") else "RAVDESS"
        assert re.search(f"built without the audio of [^.]*{absent}", pages[name])
    assert 'class="output stderr' not in everything
    assert "OUT OF DATE" not in everything
    assert str(tmp_path) not in everything
    assert not re.search(r'<(script|link|img)[^>]+(src|href)="http', everything)


def test_a_crashed_notebook_stops_the_build_and_keeps_the_old_pages(
    empty_data, tmp_path, monkeypatch
):
    (tmp_path / "notebooks").mkdir()
    crash = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1 / 0")])
    crash.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
    nbformat.write(crash, tmp_path / "notebooks" / "crash.ipynb")
    monkeypatch.setattr(book, "book_folder", lambda: tmp_path)
    monkeypatch.setattr(book, "SOURCES", ["notebooks"])
    old_pages = tmp_path / "out" / "html"
    old_pages.mkdir(parents=True)
    (tmp_path / "out" / book.MARKER).touch()
    with pytest.raises(SerlibError, match=r"crash\.ipynb stopped: ZeroDivisionError"):
        book.build_book(tmp_path / "out")
    assert old_pages.exists()


def test_a_build_never_deletes_a_folder_that_it_did_not_make(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "thesis.tex").touch()
    with pytest.raises(SerlibError, match="not from a serlib build"):
        book.build_book(tmp_path)
    assert (tmp_path / "src" / "thesis.tex").exists()
