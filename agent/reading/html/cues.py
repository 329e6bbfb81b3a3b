"""Words in an element's tag and names, or in its text, that hint at what it is for."""

import re
from functools import lru_cache

NAME_CUES = (
    "<nav> nav navbar navigation menu menubar submenu megamenu dropdown topbar",
    "<footer> footer contentinfo colophon copyright legal",
    "<header> header masthead banner",
    "<aside> aside sidebar complementary rail side secondary",
    "<main> main primary maincontent",
    "<article>",
    "<form> form search login signin register",
    "<button> btn button cta",
    "<figure> <figcaption> caption figure credit credits photo image img gallery media video",
    "<figcaption> caption credit",
    "<blockquote> quote blockquote",
    "<ul> <ol>",
    "<table> table specs specifications spec",
    "<section> section",
    "<noscript>",
    "<dialog> modal popup dialog overlay drawer lightbox tooltip offcanvas flyout popover",
    "cookie cookies consent gdpr privacy onetrust cky cmplz",
    "comment comments disqus respond commentlist",
    "reply replies answer answers message thread topic forum question cooked postbody bb",
    "related recommended recommendations recommend more popular trending similar recent latest upsell also",
    "share sharing social follow sharedaddy twitter facebook like likes",
    "tweet instagram embed",
    "ad ads advert advertisement sponsor sponsored promo outbrain taboola",
    "newsletter subscribe subscription signup optin",
    "author byline bio avatar profile user username signature",
    "meta date time timestamp published dateline info stats",
    "tags tag category categories topics",
    "breadcrumb breadcrumbs crumbs",
    "pagination pager prev next previous",
    "toc contents",
    "widget module",
    "article story entry post blog",
    "content body",
    "articlebody prose markdown rte richtext wysiwyg rich editor",
    "text copy paragraph",
    "description desc details detail overview features",
    "summary excerpt teaser intro lead dek subtitle standfirst",
    "title headline heading",
    "product products pdp",
    "price pricing",
    "card tile item result results listing grid collection",
    "review reviews rating testimonial testimonials",
    "filter filters facet facets sort refinement toolbar",
    "cart shipping checkout wishlist delivery",
    "faq faqs accordion <details> tab tabs tabpanel",
    "carousel slider swiper slick slide",
    "hero",
    "mobile hide print collapse",
    "notice alert disclaimer disclosure note notification error",
    "actions controls tools vote feedback",
    "docs doc documentation <dl>",
)
TEXT_CUES = (
    "cookie cookies privacy consent terms policy",
    "© copyright rights reserved",
    "subscribe newsletter sign signup email inbox login log register account",
    "share facebook twitter linkedin pinterest instagram whatsapp follow",
    "read more click view see learn here related also",
    "photo image getty credit source ap reuters images",
    "by posted published updated ago reporting editing min edited joined",
    "comment comments reply replies",
    "cart buy shop add shipping sale stock",
    "advertisement ad sponsored affiliate commission",
    "you your",
    "we our us",
    "i my me",
    "said says told he she was were",
    "the of and to in a is that",
)


def _index(cues: tuple[str, ...]) -> dict[str, tuple[int, ...]]:
    groups = [cue.split() for cue in cues]
    words = {word for group in groups for word in group}
    return {word: tuple(n for n, group in enumerate(groups) if word in group) for word in words}


NAME_INDEX = _index(NAME_CUES)
TEXT_INDEX = _index(TEXT_CUES)


@lru_cache(maxsize=4096)
def name_cues(tag: str, names: str) -> frozenset[int]:
    words = [f"<{tag}>", names.lower().strip(), *map(str.lower, re.findall(r"[A-Za-z][a-z]+", names))]
    return frozenset(cue for word in words for cue in NAME_INDEX.get(word, ()))
