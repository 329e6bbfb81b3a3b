import json
import subprocess
from pathlib import Path

import pytest

from tests.standins.command import FOOTNOTE, footnote, write_corpus
from tests.standins.model import WRONG_KEY
from tests.standins.world import BUDGET, DIRECTOR

DEAL = "Norvik acquired Müller for €4.2 billion."
TRUE, FALSE, UNRELATED, PARAPHRASE = (
    json.dumps({"claim": claim, "evidence": f"It rained. {DEAL}"}, ensure_ascii=False)
    for claim in (
        DEAL,
        DEAL.replace("4.2", "4.3"),
        "Coffee lowers blood pressure.",
        "Norvik swallowed its rival Müller.",
    )
)


def check(content, *options):
    Path("claims.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
    return footnote("verify", "--batch", "claims.jsonl", *options)


def results(output):
    return [json.loads(line) for line in output.splitlines()]


def verdicts(output):
    return [result["verdict"] for result in results(output)]


def test_a_text_is_checked_against_a_corpus(tmp_path):
    wrong = DIRECTOR.replace("2019", "2017")
    result = footnote("verify", BUDGET, wrong, "--corpus", write_corpus(tmp_path))
    assert result.status == 0
    assert f"**Supported:** {BUDGET}" in result.out
    assert f"**Contradicted:** {wrong}" in result.out
    assert DIRECTOR in result.out


def test_a_files_path_is_not_taken_for_a_claim(tmp_path):
    (tmp_path / "report.md").write_text("The dome opens at nine.")
    result = footnote("verify", "report.md")
    assert result.status == 2 and "footnote verify - < FILE" in result.err


def test_a_model_settles_a_paraphrase_in_a_text(tmp_path, model):
    model.judge.on("the boss", "supported", DIRECTOR)
    text = "Aasen is the boss at Halvorsen."
    report = footnote("verify", text, "--corpus", write_corpus(tmp_path), "--json").json
    assert report["claims"] == [{"claim": text, "verdict": "supported", "citation": 1, "reason": ""}]
    assert DIRECTOR in report["citations"][0]["quote"]
    assert report["usage"]["model_calls"] == 1


def test_a_batch_gives_one_result_a_line_in_order():
    result = check(f"{TRUE}\n{FALSE}\n{UNRELATED}\n" * 8, "--json")
    assert (result.status, result.err) == (0, "")
    assert [(line["supported"], line["verdict"]) for line in results(result.out)] == [
        (True, "supported"),
        (False, "contradicted"),
        (False, "unjudged"),
    ] * 8


def test_a_batch_without_json_gives_the_reason():
    assert check(FALSE).out == (
        "Contradicted: Norvik acquired Müller for €4.3 billion. — "
        f"The source gives €4.2 billion for this, not €4.3 billion. “{DEAL}”\n"
    )


def test_a_batch_from_standard_input():
    done = subprocess.run(
        [FOOTNOTE, "verify", "--batch", "-", "--json"], input=TRUE.encode(), capture_output=True, check=True
    )
    assert verdicts(done.stdout) == ["supported"]


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff{TRUE}\r\n\r\n{FALSE}\r\n",
        f"{TRUE}\n{FALSE}".encode("utf-16"),
        f"{TRUE}\n{FALSE}".encode("cp1252"),
        f"```json\n# two claims\n{TRUE},\n{FALSE}\n```",
        json.dumps([json.loads(TRUE), json.loads(FALSE)], indent=2),
        f"{TRUE}\n{FALSE}".replace('"claim"', '"Claim"').replace('"It rained. ', '["').replace('"}', '"]}'),
    ],
    ids=["windows", "utf-16", "cp1252", "fenced", "array", "list of passages"],
)
def test_a_batch_as_other_programs_save_it(content):
    assert [(line["verdict"], line["quote"]) for line in results(check(content, "--json").out)] == [
        ("supported", DEAL),
        ("contradicted", DEAL),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"claim": "cut of', "Line 2 is not valid JSON"),
        ("[1]", "Line 2 is not a JSON object"),
        ('{"claim": " ", "evidence": "x"}', 'Line 2 has no text under "claim"'),
        ('{"claim": "It rained."}', 'Line 2 has no text under "evidence"'),
    ],
)
def test_a_bad_line_keeps_its_place_and_spoils_no_other(line, cause):
    result = check(f"{TRUE}\n{line}\n{FALSE}", "--json")
    assert (result.status, verdicts(result.out)) == (0, ["supported", "not_found", "contradicted"])
    assert results(result.out)[1]["error"] == result.err.strip()
    assert result.err.startswith(cause)


def test_a_batch_of_bad_lines_is_wrong_usage():
    assert check("claim,evidence\na,b", "--json").status == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "nothing to check"),
        (["..."], "nothing to check"),
        (["--batch", "nowhere.jsonl"], "nowhere.jsonl"),
        (["--batch", "empty.jsonl"], "has no claims"),
        (["--batch", "empty.jsonl", "It rained."], "leave out TEXT"),
    ],
)
def test_wrong_usage_gets_one_sentence(arguments, cause):
    Path("empty.jsonl").write_text("\n")
    result = footnote("verify", *arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


def test_the_judge_rules_on_every_line(model):
    model.judge.on("swallowed", "supported", DEAL)
    result = check(f"{TRUE}\n{FALSE}\n{PARAPHRASE}\n{UNRELATED}", "--json")
    assert verdicts(result.out) == ["supported", "contradicted", "supported", "not_found"]
    assert len(model.judge.asked) == 4


def test_no_model_asks_none(model):
    assert verdicts(check(PARAPHRASE, "--json", "--no-model").out) == ["unjudged"]
    assert model.judge.requests == []


def test_a_failing_model_leaves_the_exact_verdicts_and_says_so(model, caplog):
    model.judge.respond = lambda request: WRONG_KEY
    result = check(f"{TRUE}\n{PARAPHRASE}", "--json")
    assert (result.status, verdicts(result.out)) == (0, ["supported", "unjudged"])
    assert "A model gave no ruling" in caplog.text
