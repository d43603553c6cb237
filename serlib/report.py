"""What the chapters display: prose, and tables and figures that say where they came from."""

import base64
import inspect
import io
import math
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure
from matplotlib.text import Text

from serlib import corpora, scores
from serlib.captions import SMOKE, Source, caption_html, listed
from serlib.environment import build
from serlib.errors import SerlibError
from serlib.run import Run

# librosa imports a progress bar that asks for notebook widgets. Ours are plain text.
warnings.filterwarnings("ignore", "IProgress not found")
warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
LAST_CYRILLIC = "\u04ff"
INTERVAL = re.compile(r"\([-\d.]+(–| to )[-\d.]+\)(?=</td>)")


def say(text: str) -> None:
    """Show Markdown, for prose whose numbers or conclusions come from the run."""
    display(Markdown(text))


def announce(corpus_names: Iterable[str], *, quick: bool) -> None:
    """Say at the top of a page if it is a smoke run, or was built without some of its audio."""
    if quick:
        say(f"> **{SMOKE}**")
    absent = [*dict.fromkeys(each for name in corpus_names for each in corpora.to_fetch(name))]
    if build() and absent:
        titles = listed([corpora.title(name) for name in absent])
        commands = listed([f"`serlib fetch {name}`" for name in absent])
        say(
            f"> **This page was built without the audio of {titles}.** "
            "Stored results are still the real ones. Whatever needs audio uses `demo`, a "
            f"synthetic corpus, and says so. For the real audio, run {commands} and build again."
        )


def percent(share: float) -> str:
    """A share from 0 to 1 as a number of percent."""
    return f"{100 * share:.1f}"


def with_interval(predictions: pd.DataFrame, metric: scores.Metric) -> str:
    """A score and its 95% interval over speakers, in percent."""
    low, high = scores.intervals(predictions)[metric.__name__]
    interval = "no interval" if math.isnan(low) else f"{percent(low)}–{percent(high)}"
    return f"{percent(metric(predictions))} ({interval})"


def with_difference(first: pd.DataFrame, second: pd.DataFrame) -> str:
    """One model's UAR minus another's on the same clips, and its 95% interval, in points."""
    low, high = scores.paired_interval(first, second)
    interval = "no interval" if math.isnan(low) else f"{percent(low)} to {percent(high)}"
    return f"{100 * (scores.uar(first) - scores.uar(second)):+.1f} ({interval})"


def show_table(
    table: pd.DataFrame,
    caption: str,
    sources: Iterable[Source] = (),
    *,
    anchor: str = "",
    text: bool = False,
    links: Mapping[str, str] | None = None,
) -> None:
    """Show a table under its caption.

    ``anchor`` lets other pages link to it, and ``text`` lays it out for words, not numbers.
    ``links`` gives the address for each cell that is a link, by the cell's text.
    """
    body = table.to_html(
        border=0,
        na_rep="–",
        float_format="{:.2f}".format,
        index_names=False,
        classes="text" if text else None,
    )
    for label, address in (links or {}).items():
        words = escape(label, quote=False)
        body = body.replace(f">{words}<", f'><a href="{escape(address)}">{words}</a><')
    body = INTERVAL.sub(r'<span class="interval">\g<0></span>', body)
    _show(caption_html(caption, sources) + _scrolling(body), anchor)


def show_figure(
    figure: Figure, caption: str, sources: Iterable[Source] = (), *, alt: str, anchor: str = ""
) -> None:
    """Show a figure above its caption. ``alt`` describes it to those who cannot see it."""
    # Matplotlib's font lacks most scripts, and it cannot join letters. A browser can do both.
    words = "".join(text.get_text() for text in figure.findobj(Text))
    kind = "svg+xml" if any(char.isalpha() and char > LAST_CYRILLIC for char in words) else "png"
    content = io.BytesIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(content, format=kind[:3], dpi=160)
    plt.close(figure)
    data = base64.b64encode(content.getvalue()).decode()
    width = round(100 * figure.get_figwidth())
    image = f'<img src="data:image/{kind};base64,{data}" alt="{escape(alt)}" width="{width}">'
    _show(_scrolling(image) + caption_html(caption, sources), anchor)


def show_source(*definitions: Callable[..., object]) -> None:
    """Show classes or functions as they stand in the package."""
    say("```python\n" + "\n\n".join(map(inspect.getsource, definitions)) + "```")


def show_scores(runs: Sequence[Run]) -> None:
    """Show the runs' pooled scores, and keep them in the notebook for ``collect_scores``."""
    table = pd.DataFrame(
        {
            (run.corpus_title, run.split_label): {
                "Clips scored": run.summary()["clips"],
                "Accuracy": with_interval(run.predictions(), scores.accuracy),
                "UAR": with_interval(run.predictions(), scores.uar),
            }
            for run in runs
        }
    )
    caption = "Scores in percent, pooled over the folds, with 95% intervals over speakers."
    show_table(table.T, caption, runs, anchor="scores")
    keep_scores(runs)


def keep_scores(runs: Iterable[Run]) -> None:
    """Keep the runs' settings and scores in the notebook, unseen, for ``collect_scores``."""
    display(HTML(""), metadata={"serlib_scores": [run.summary() for run in runs]})


def collect_scores(notebooks: Iterable[str | Path]) -> pd.DataFrame:
    """One table of the settings and scores in executed notebooks, with a row for each run."""
    rows = []
    for notebook in notebooks:
        cells = nbformat.read(notebook, as_version=4).cells
        outputs = (output for cell in cells for output in cell.get("outputs", []))
        found = [row for out in outputs for row in out.get("metadata", {}).get("serlib_scores", [])]
        if not found:
            raise SerlibError(f"{notebook} holds no scores. Did it run to its end?")
        rows += [{"notebook": str(notebook), **row} for row in found]
    return pd.DataFrame(rows)


def _scrolling(content: str) -> str:
    return f'<div class="scroll" tabindex="0">{content}</div>'


def _show(content: str, anchor: str) -> None:
    identifier = f' id="{escape(anchor)}"' if anchor else ""
    display(HTML(f'<figure class="result"{identifier}>{content}</figure>'))
