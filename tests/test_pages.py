"""The whole book, built with no corpus, as text and in a browser."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from conftest import lack
from playwright.sync_api import sync_playwright

FAULTS = """() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const prose = document.querySelector("article").cloneNode(true);
    prose.querySelectorAll("pre,code,.sig,script,style,mjx-container").forEach(x => x.remove());
    return [
        ...all("article img").filter(x => !x.naturalWidth).map(x => `broken image: ${x.alt}`),
        ...all("article img:not([alt]), article img[alt='']").map(() => "no alt text"),
        ...all("figure.result img").filter(x => x.width < 500).map(x => `too small: ${x.alt}`),
        ...all("figure.result .scroll")
            .filter(x => x.scrollWidth > x.clientWidth + 1)
            .filter(x => getComputedStyle(x, "::before").content == "none")
            .map(x => `cut off with no hint: ${x.parentNode.textContent.slice(0, 60)}`),
        ...all("article audio").filter(x => x.error).map(() => "broken audio"),
        ...all(".math:not(:has(mjx-container)), mjx-merror").map(x => `maths: ${x.textContent}`),
        ...prose.textContent.match(/\\$[^$\\n]+\\$|\\\\[a-z(\\[]+|\\{cite|\\*\\*\\w/g) ?? [],
        ...document.documentElement.scrollWidth > innerWidth ? ["wider than the window"] : [],
    ];
}"""


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    command = [
        Path(sys.executable).with_name("serlib"),
        "book",
        "--strict",
        "--out",
        folder / "out",
    ]
    no_corpus = os.environ | {"SERLIB_DATA": str(folder / "data")}
    done = subprocess.run(command, env=no_corpus, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "serlib fetch emodb" in done.stderr
    return folder / "out" / "html"


@pytest.fixture(scope="module")
def browser():
    programs = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    program = next(filter(None, programs), None) or lack("Chromium", "on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def chapters(html):
    return sorted(page for part in ("book", "notebooks") for page in (html / part).rglob("*.html"))


def test_with_no_corpus_the_book_has_the_real_results_and_names_the_stand_in(html):
    pages = {page.stem: page.read_text() for page in chapters(html)}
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
    assert str(html.parent.parent) not in everything
    assert not re.search(r'<(script|link|img)[^>]+(src|href)="http', everything)


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_offline_no_page_has_a_broken_link_image_or_formula_or_an_error(
    browser, html, width, scheme
):
    page = browser.new_page(
        viewport={"width": width, "height": 900}, color_scheme=scheme, offline=True
    )
    faults, links, anchors = [], set(), {}
    page.on("pageerror", lambda error: faults.append((page.url, str(error))))
    page.on("requestfailed", lambda request: faults.append((page.url, request.url[:100])))
    page.on("console", lambda note: note.type == "error" and faults.append((page.url, note.text)))
    for file in chapters(html):
        page.goto(file.as_uri())
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        faults += [(file.name, fault) for fault in page.evaluate(FAULTS)]
        anchors[file] = page.eval_on_selector_all("[id]", "all => all.map(x => x.id)")
        links |= {*page.eval_on_selector_all("a[href]", "all => all.map(x => x.href)")}
    for link in (link for link in map(urlsplit, links) if link.scheme == "file"):
        target, anchor = Path(unquote(link.path)), unquote(link.fragment)
        if not target.exists() or anchor not in ("", *anchors.get(target, ())):
            faults.append(("broken link", link.geturl()))
    assert len(anchors) > 15
    assert faults == []
