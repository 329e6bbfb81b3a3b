"""Main-text F1 and CPU per page, beside trafilatura.

    ./run python -m benchmarks.main_text PATH_TO_DATA

On the pages that the trees were fitted to, this flatters them: `fit_main_text` gives the held-out figures.
"""

import gzip
import json
import re
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from agent.reading.formats.detect import parse
from agent.reading.limits import NotRead


@dataclass(frozen=True)
class Page:
    sample: str  # "articles" or "mixed"
    kind: str
    url: str
    content: bytes
    truth: str


def load_pages(data: Path) -> list[Page]:
    pages = []
    for sample in ("articles", "mixed"):
        folder = data / "pages" / sample
        for name, truth in json.loads((folder / "truth.json").read_text()).items():
            content = gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes())
            pages.append(Page(sample, truth["type"], truth["url"], content, truth["text"]))
    return pages


def tokens(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def shingles(words: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3))] if words else []


def article_f1(results: Sequence[tuple[Page, str]]) -> float:
    """The harmonic mean of the mean precision and the mean recall of 4-token shingles."""
    precisions, recalls = [], []
    for page, text in results:
        found, wanted = Counter(shingles(tokens(text))), Counter(shingles(tokens(page.truth)))
        right = (found & wanted).total()
        precisions += [right / found.total()] if found else []
        recalls.append(right / wanted.total() if wanted else 1.0)
    precision, recall = fmean(precisions), fmean(recalls)
    return 2 * precision * recall / (precision + recall)


def mixed_f1(results: Sequence[tuple[Page, str]]) -> float:
    """The mean of each page's F1 over bags of words."""
    bags = [(Counter(tokens(text.lower())), Counter(tokens(page.truth.lower()))) for page, text in results]
    return fmean(
        2 * (found & wanted).total() / max(1, found.total() + wanted.total()) for found, wanted in bags
    )


def summary(results: Sequence[tuple[Page, str]]) -> str:
    articles = [result for result in results if result[0].sample == "articles"]
    mixed = [result for result in results if result[0].sample == "mixed"]
    kinds = sorted({page.kind for page, _ in mixed})
    parts = (f"{kind} {mixed_f1([pair for pair in mixed if pair[0].kind == kind]):.3f}" for kind in kinds)
    return f"articles {article_f1(articles):.3f}, mixed {mixed_f1(mixed):.3f} ({', '.join(parts)})"


def footnote_text(page: Page) -> str:
    """All that a worker does: decoding, walls, links and passages too."""
    try:
        return parse(page.content, "", page.url, "text/html").text
    except NotRead as refusal:
        print(f"{refusal.status}: {page.url}", file=sys.stderr)
        return refusal.teaser


def main(data: Path) -> None:
    import trafilatura

    sys.setrecursionlimit(10_000)
    extractors = {
        "Footnote": footnote_text,
        "trafilatura": lambda page: trafilatura.extract(page.content, include_comments=False) or "",
    }
    results = {name: [] for name in extractors}
    seconds = Counter()
    pages = load_pages(data)
    for extract in extractors.values():
        extract(pages[-1])  # loads what it needs
    for page in pages:
        for name, extract in extractors.items():
            start = time.process_time()
            results[name].append((page, extract(page)))
            seconds[name, page.sample] += time.process_time() - start
    for name in extractors:
        counts = Counter(page.sample for page in pages)
        cpu = " / ".join(f"{1000 * seconds[name, sample] / count:.1f}" for sample, count in counts.items())
        print(f"{name}: {summary(results[name])}; CPU {cpu} ms a page")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
