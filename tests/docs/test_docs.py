import json
import os
import re
import shlex
import shutil

import pytest

from agent.models.chain import DEFAULT_MODELS
from bot.environment import load_environment
from bot.settings import Settings, load_settings, variable_name
from tests.docs.reference import PAGES, ROOT
from tests.standins.command import footnote
from tests.standins.model import ModelServer, call
from tests.standins.site import Site
from tests.standins.world import answer, plan

PROSE = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SETTINGS = set(map(variable_name, Settings.model_fields))


def text_of(path):
    return (ROOT / path).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", PAGES)
def test_the_references_match_the_code(name):
    assert text_of(f"docs/{name}") == PAGES[name](), "run `./run python -m tests.docs.reference`"


@pytest.mark.parametrize(
    "path", [*PROSE, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=lambda path: path.name
)
def test_links_and_settings_exist(path):
    prose = re.sub(r"```.*?```|`[^`]*`", "", text_of(path), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(linked), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    named = {name.removesuffix("_FILE") for name in re.findall(r"FOOTNOTE_[A-Z_]+[A-Z]", text_of(path))}
    assert named <= SETTINGS


@pytest.mark.parametrize("path", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_the_paths_in_the_code_guides_exist(path):
    """They are written whole, from the root. `NAME` stands for a file that the reader adds."""
    named = re.findall(r"(?<![\w./])(?:\w+/)*(?:\w+/(?![\w/])|\w+\.py\b)", text_of(path))
    assert named
    assert [name for name in named if "NAME" not in name and not (ROOT / name).exists()] == []


def test_the_readme_lists_every_page():
    assert [path.name for path in PROSE[1:] if f"(docs/{path.name})" not in text_of("README.md")] == []


def test_the_example_settings_are_real_and_switch_nothing_on():
    named = set(re.findall(r"^#? ?([A-Z_]+)=", text_of(".env.example"), re.M))
    assert named <= SETTINGS | DEFAULT_MODELS.keys()
    shutil.copy(ROOT / ".env.example", ".env")
    before = load_settings()
    load_environment()
    assert load_settings() == before


def test_the_readmes_first_command(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("bot.environment.ENV_FILE", ROOT / "no.env")
    command = re.search(r"^\./run footnote (.*)", text_of("README.md"), re.M)[1]
    report = footnote(*shlex.split(command, comments=True), "--json").json
    assert report["coverage"]["level"] == "good"
    [statement], [citation] = report["statements"], report["citations"]
    shown = " ".join(text_of("README.md").split())
    assert " ".join(statement["text"].split()) in shown
    assert f"[1] {citation['title']}" in shown


def test_the_python_examples(capsys):
    shutil.copytree(ROOT / "benchmarks/harbour", "handbook")
    first, files, thread, tool, provider = re.findall(r"```python\n(.*?)```", text_of("docs/api.md"), re.S)
    stocked = "The warehouse holds 41 of part M8."
    with ModelServer() as model, Site() as wiki:
        os.environ.update(model.environment, WIKI_URL=wiki.url())
        page = wiki.add("/canteen", "The canteen opens at 11:30 on working days, and closes at two o'clock.")
        wiki.add("/search?q=When+does+the+canteen+open%3F", json.dumps([{"url": page, "title": "Canteen"}]))
        model.script([plan()[0], call("stock", part="M8")], answer(stocked, stocked))
        for example in (first, files, thread, tool, provider):
            exec(example, {"__name__": "__main__"})
    printed = capsys.readouterr().out
    for fact in ("14 berths", "evidence.zip", "kind='opened'", "Aldersund Yard", stocked, "opens at 11:30"):
        assert fact in printed
