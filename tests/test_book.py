import nbformat
import pytest

from serlib import book
from serlib.errors import SerlibError


@pytest.mark.parametrize(
    ("code", "cause"),
    [("1 / 0", "ZeroDivisionError"), ("import os; os._exit(1)", "Python crashed")],
)
def test_a_crashed_notebook_stops_the_build_and_keeps_the_old_pages(
    empty_data, tmp_path, monkeypatch, code, cause
):
    (tmp_path / "notebooks").mkdir()
    crash = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    crash.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
    nbformat.write(crash, tmp_path / "notebooks" / "crash.ipynb")
    monkeypatch.setattr(book, "book_folder", lambda: tmp_path)
    monkeypatch.setattr(book, "SOURCES", ["notebooks"])
    old_pages = tmp_path / "out" / "html"
    old_pages.mkdir(parents=True)
    (tmp_path / "out" / book.MARKER).touch()
    with pytest.raises(SerlibError, match=rf"crash\.ipynb stopped: {cause}"):
        book.build_book(tmp_path / "out")
    assert old_pages.exists()


def test_a_build_never_deletes_a_folder_that_it_did_not_make(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "thesis.tex").touch()
    with pytest.raises(SerlibError, match="not from a serlib build"):
        book.build_book(tmp_path)
    assert (tmp_path / "src" / "thesis.tex").exists()
