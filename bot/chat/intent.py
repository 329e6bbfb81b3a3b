"""What a message wants, as far as its words tell."""

import re
from dataclasses import dataclass, replace

_MODIFIER = re.compile(
    r"(?P<dashes>--|—)?(?P<word>deep|private)(?:(?P<colon>\s*[:,]\s*)|\s+|$)", re.IGNORECASE
)
# After these, the first word belongs to the subject: "deep learning", "private equity".
_COMPOUNDS = {
    "deep": """learning neural reinforcement network networks net nets generative convolutional sea ocean
        water space sky field state fake fakes tech brain sleep vein tissue work web packet blue purple time
        copy copying link links linking fried frying fryer dish breathing geothermal earth cycle freeze
        south""",
    "private": """equity credit debt capital market markets sector company companies firm firms bank banks
        banking investment investors placement pension pensions school schools university universities
        college colleges education health healthcare hospital hospitals insurance prison prisons property
        land jet jets key keys cloud network networks ip dns browsing method methods variable variables
        field fields member members repository repositories repo repos channel channels label military
        security rent rental ownership foundation foundations""",
}
_SHORTCODE = re.compile(r":[\w+'-]+:")
_PLEASANTRIES = """thanks thank thx ty tysm tnx cheers ta appreciated appreciate great
    good nice cool perfect awesome excellent brilliant amazing wow neat super helpful useful interesting
    noted understood got gotcha makes sense lol haha hahaha hmm ah oh aha lgtm sounds looks love bye goodbye
    nevermind nvm mind forget done sorry danke vielen dank dankeschön merci gracias grazie obrigado obrigada
    bedankt tack takk kiitos dzięki спасибо дякую teşekkürler شكرا धन्यवाद 谢谢 謝謝 多谢 好的 ありがとう
    ありがとうございます ありがとうございました 감사합니다 고마워요"""
_FILLERS = """a all lot so much very really many you u it that this that's thats it's is was for the your
    help answer info again bot footnote job work stuff one well i see just exactly what needed wanted to
    know never everyone folks team mate man and now beaucoup muchas mille muito schön sehr gut"""
_REPLIES = "ok okay k kk alright yes yeah yep yup no nope sure right true agreed agree indeed same 1"
_GREETINGS = "hi hello hey hiya yo there hallo hola bonjour salut ciao morning afternoon evening"
_REQUEST = re.compile(
    r"""(?:(?:and|but|also|so|ok|okay|now|then|please|thanks|can\ you|could\ you)\W+)*
    (?:what|who|whom|whose|when|where|which|why|how|compare|find|search|look\ (?:up|for|into)|list|show
    |explain|summari[sz]e|tell\ me|give\ me|check|verify|translate|redo|shorter|shorten|longer
    |as\ a\ table|go\ deeper|more\ on|source\ \d)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ASIDE = re.compile(
    r"""(?:(?:ok|okay|thanks|great|cool|nice|yeah|yes)\W+)*
    (?:i['’]ll|i\ will|i['’]m\ going\ to|we['’]ll|we\ should|let['’]s|will\ do|fyi|cc|brb|afk|see\ you
    |i\ agree|note\ to\ self)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ABOUT_US = re.compile(r"\b(?:you|your|we|our|us|shall|lunch|meeting)\b", re.IGNORECASE)
_POLITE_FORM = re.compile(r"\b(?:can|could) you (?=find|search|look|list|show|explain|compare|summ)", re.I)


@dataclass(frozen=True)
class Request:
    text: str
    deep: bool = False
    private: bool = False


def parse(text: str) -> Request:
    """Takes "deep" and "private" off the front, in either order."""
    request = Request(text.strip())
    while found := _MODIFIER.match(request.text):
        word, rest = found["word"].lower(), request.text[found.end() :]
        if not (found["dashes"] or found["colon"]) and (_words(rest) or [""])[0] in _COMPOUNDS[word].split():
            break
        request = replace(request, text=rest, deep=request.deep or word == "deep")
        request = replace(request, private=request.private or word == "private")
    return request


def command_words(text: str) -> str:
    """The message as it would name a command: "Stop!" does, and "stop losses" names none."""
    words = text.casefold().strip().lstrip("/-").rstrip(".!?").replace(",", " ").split()
    return " ".join(word for word in words if word != "please")


def is_small_talk(text: str, *, expects_reply: bool = False) -> bool:
    """Thanks, applause or a bare emoji. "Yes" is that too, unless the bot has just asked something."""
    words = set(_words(text))
    if not words:
        return bool(text.strip()) and not _asks(text)
    telling = set(_PLEASANTRIES.split()) | (set() if expects_reply else set(_REPLIES.split()))
    return bool(words & telling) and words <= telling | set(_FILLERS.split()) and not _asks(text)


def is_greeting(text: str) -> bool:
    words = set(_words(text))
    return bool(words & set(_GREETINGS.split())) and words <= {*_GREETINGS.split(), "good", "bot", "footnote"}


def is_for_the_bot(text: str, *, among_colleagues: bool) -> bool:
    """For the asker's message with no mention. Once a colleague has spoken, it must plainly be a request."""
    if among_colleagues:
        return (_asks(text) or bool(_REQUEST.match(text))) and not _ABOUT_US.search(
            _POLITE_FORM.sub("", text)
        )
    return _asks(text) or not _ASIDE.match(text)


def _asks(text: str) -> bool:
    return any(mark in text for mark in "?？؟")


def _words(text: str) -> list[str]:
    plain = _SHORTCODE.sub(" ", text).casefold().replace("’", "'")
    return re.findall(r"\w[\w'\u0900-\u097f]*", plain)
