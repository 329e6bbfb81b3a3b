import os

import pytest

from agent.errors import InputError
from bot.environment import load_environment
from bot.research import search_providers
from bot.settings import load_settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_env_file_as_people_save_it(tmp_path, encoding):
    lines = [
        "FOOTNOTE_MAX_STEPS = 7  # café",
        "export FOOTNOTE_MODELS='a/b, c/d,'",
        "FOOTNOTE_API_TOKEN=“pa$s${word}”",
        "FOOTNOTE_MAX_SECONDS=",
        "FOOTNOTE_COMMAND=/Ask",
    ]
    (tmp_path / ".env").write_bytes("\r\n".join(lines).encode(encoding))
    load_environment()
    settings = load_settings()
    assert (settings.max_steps, settings.models, settings.command) == (7, ["a/b", "c/d"], "ask")
    assert settings.api_token.get_secret_value() == "pa$s${word}"


def test_the_environment_wins_and_secrets_can_come_from_files(tmp_path):
    (tmp_path / ".env").write_text("FOOTNOTE_MAX_STEPS=7\nBRAVE_API_KEY_FILE=key")
    (tmp_path / "key").write_text("secret\n")
    os.environ["FOOTNOTE_MAX_STEPS"] = "9"
    load_environment()
    assert (load_settings().max_steps, os.environ["BRAVE_API_KEY"]) == (9, "secret")


def test_a_broken_line_is_named_by_number_only(tmp_path):
    (tmp_path / ".env").write_text("A=1\n\nOPENAI_API_KEY: sk-secret\n")
    with pytest.raises(InputError, match=r"^Line 3 of .env is not NAME=value") as caught:
        load_environment()
    assert "sk-secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({}, ["ddgs"]),
        ({"BRAVE_API_KEY": "k", "SEARXNG_BASE_URL": "http://localhost:1"}, ["searxng", "brave"]),
        ({"BRAVE_API_KEY": "k", "FOOTNOTE_CORPUS": "docs"}, []),
        (
            {"BRAVE_API_KEY": "k", "FOOTNOTE_CORPUS": "docs", "FOOTNOTE_SEARCH": "Brave, ddgs"},
            ["brave", "ddgs"],
        ),
    ],
)
def test_which_providers_search(variables, names):
    os.environ.update(variables)
    assert [provider.name.lower() for provider in search_providers(load_settings())] == names
