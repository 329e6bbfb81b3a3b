"""Recognises pages that arrive with status 200, but are not what was asked for.

Each sign counts only on a page with little else to say, so an article about such pages is still read.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.reading.html.metadata import Metadata
from agent.reading.html.tree import Element, text_of
from agent.reading.html.walk import Segment
from agent.reading.limits import NotRead

CHALLENGE_TITLE = re.compile(
    r"(?i)(just a moment|attention required|access (to this page has been )?denied|(403 )?forbidden"
    r"|pardon our interruption|are you a (robot|human)|robot (check|or human)|security (check|verification)"
    r"|human verification|client challenge|ddos-guard|making sure you.re not a bot|one more step"
    r"|vercel security checkpoint|request rejected|(re)?captcha|bot verification)\W*($|[|–—-] )"
)
CHALLENGE = re.compile(
    r"(?i)(verify(ing)?|confirm|prove|making sure) (that )?you( are|.re) (a human|human|not a (ro)?bot)"
    r"|checking (your browser|if the site connection)|enable javascript and cookies to continue"
    r"|unusual (traffic|activity) from your|(complete|solve) the (security check|captcha|challenge)"
    r"|press (&|and) hold|incapsula incident|you have been blocked|made us think you were a bot"
    r"|enable js and disable any ad blocker|performing security verification"
    r"|请完成安全验证"
)
CHALLENGE_SOURCES = re.compile(r"captcha-delivery\.com|_Incapsula_Resource|chl_page|awswaf|px-captcha")
LOGIN_TITLE = re.compile(
    r"(?i)(^|[|–—:-] )(please )?(log ?in|sign[ -]?in|anmelden|anmeldung|connexion|iniciar sesión|登录|ログイン)"
    r"( required| to .*| or sign up)?\W*($|[|–—·-] )"
)
LOGIN = re.compile(
    r"(?i)(log ?in|sign[ -]?in|register|create (a free|an) account) to (continue|view|read|see|access)"
    r"|(must|need to) (be (logged|signed) in|log ?in|sign in) to (view|see|read|access|continue)"
    r"|(login|sign-in|authentication) (is )?required"
)
PAYWALL = re.compile(
    r"(?i)subscribe (now |today )?(to|for) (continue|keep|read|unlock|(get )?(full|unlimited) access)"
    r"|to (continue|keep) reading\b.{0,50}\bsubscri|already (a|have a) (paid )?subscri"
    r"|(is for|only (available )?(to|for)|available (only )?to|reserved for|exclusive to)( our)?"
    r" (pa\w+ |premium )?(subscribers|members)|subscribers?[ -]only|subscription (is )?required"
    r"|(reached|used) (your|all|the).{0,30}(free articles|article limit)|(unlock|buy|purchase) (this|the full) "
    r"(article|story)|member-only story|réservée? aux abonnés|nur für abonnenten|weiterlesen mit"
    r"|exclusivo para suscriptores|有料会員"
)
MISSING_TITLE = re.compile(r"(?i)(error )?(404\W*)?((page|file) )?(not found|404)\W*($|[|–—-] )")
NEEDS_SCRIPTS = re.compile(
    r"(?i)(enable|turn on|requires?|without) javascript|javascript (is|must)|^loading\b"
)
MOUNT_POINTS = "//div[@id='root' or @id='app' or @id='__next' or @id='__nuxt'] | //app-root | //main"
SMALL_PAGE = 3000  # characters of main text, above which nothing is a wall


@dataclass(frozen=True)
class Signs:
    """What has to be noted before scripts and hidden elements are removed."""

    scripts: bool
    challenge: bool

    @classmethod
    def of(cls, root: Element) -> "Signs":
        scripts = list(root.iter("script", "iframe"))
        sources = " ".join(f"{tag.get('src', '')} {(tag.text or '')[:2000]}" for tag in scripts[:12])
        return cls(
            any("json" not in tag.get("type", "") for tag in scripts), bool(CHALLENGE_SOURCES.search(sources))
        )


def check_page(
    root: Element, about: Metadata, signs: Signs, page: Sequence[Segment], main: Sequence[Segment]
) -> None:
    size = sum(len(segment.text) for segment in main)
    if size > SMALL_PAGE:
        return
    notices = [segment.text for segment in page if len(segment.text) < 400]
    titles = [about.title, *(text_of(heading).strip() for heading in root.iter("h1"))]

    def says(pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.search, notices))

    def rest(pattern: re.Pattern[str]) -> int:
        """How much prose there is besides such notices."""
        texts = (segment.text for segment in main if segment.blocks[0].kind != "heading")
        return sum(len(text) for text in texts if len(text) > 30 and not pattern.search(text))

    named = any(map(CHALLENGE_TITLE.match, titles))
    if (
        (named and size < 1500)
        or (says(CHALLENGE) and rest(CHALLENGE) < 250)
        or (signs.challenge and size < 200)
    ):
        raise NotRead("blocked", "The site answered with a bot challenge or a refusal.")
    if (says(PAYWALL) and rest(PAYWALL) < 1200) or (about.for_subscribers and size < 1200):
        raise NotRead("paywall", "The page shows only a teaser before a paywall.")
    has_password = bool(root.xpath("//input[@type='password']"))
    in_main = any(LOGIN.search(segment.text) for segment in main if len(segment.text) < 400)
    if (
        (any(map(LOGIN_TITLE.search, titles)) and rest(LOGIN) < (700 if has_password else 100))
        or (in_main and rest(LOGIN) < 300)
        or ((has_password or says(LOGIN)) and not rest(LOGIN) and size < 150)
    ):
        raise NotRead("login", "The page asks for a login.")
    if any(map(MISSING_TITLE.match, titles)) and size < 600:
        raise NotRead("not_found", "The page says that it does not exist.")
    unfilled = any(len(text_of(mount).strip()) < 15 for mount in root.xpath(MOUNT_POINTS))
    waiting = unfilled or says(NEEDS_SCRIPTS) or all(segment.blocks[0].kind == "heading" for segment in main)
    if signs.scripts and waiting and size < 400 and rest(NEEDS_SCRIPTS) < (150 if unfilled else 1):
        raise NotRead("empty", "The page has no text until its scripts run.")
