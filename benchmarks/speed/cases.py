"""Questions on the Python 3.11 documentation. Their facts lie between 6% and 94% of the way down a page."""

from typing import NamedTuple


class Case(NamedTuple):
    question: str
    fact: str  # words of the page that answer it
    queries: str  # what a model would search for, with | between them


WARM_UP = Case(
    "What is the default compresslevel of GzipFile?",
    "The default is 9",
    "gzip GzipFile compresslevel default|gzip compression level|compress files gzip",
)
CASES = [
    Case(
        "Which exception does tomllib raise on an invalid TOML document?",
        "TOMLDecodeError will be raised",
        "tomllib exception invalid TOML document|tomllib TOML files|tomllib load TOML",
    ),
    Case(
        "What is the default max_workers of ThreadPoolExecutor?",
        "min(32, os.cpu_count() + 4)",
        "ThreadPoolExecutor default max_workers|ThreadPoolExecutor worker threads|concurrent futures pool",
    ),
    Case(
        "What is the default timeout of sqlite3.connect when a table is locked?",
        "Default five seconds",
        "sqlite3 connect timeout locked|sqlite3 OperationalError locked|sqlite3 database timeout default",
    ),
    Case(
        "What is the default limit on digits for integer string conversion?",
        "default limit is 4300 digits",
        "integer string conversion length limit|int_max_str_digits default|built-in types int digits limit",
    ),
    Case(
        "How can subprocess be prevented from using vfork?",
        "subprocess._USE_VFORK",
        "subprocess disable vfork|subprocess vfork posix_spawn|subprocess management Popen fork",
    ),
    Case(
        "In which order does OrderedDict.popitem return pairs?",
        "LIFO order if last is true",
        "OrderedDict popitem order|collections OrderedDict objects|container datatypes ordered dictionary",
    ),
    Case(
        "What is the largest year that a datetime object allows?",
        "MAXYEAR is 9999",
        "datetime largest year MAXYEAR|datetime constants year range|basic date and time types",
    ),
    Case(
        "Which format does tarfile use by default for new archives?",
        "currently PAX_FORMAT",
        "tarfile default format|tarfile DEFAULT_FORMAT archives|read and write tar archive files",
    ),
    Case(
        "What is the period of the generator in the random module?",
        "2**19937-1",
        "random generator period|random Mersenne Twister|generate pseudo-random numbers",
    ),
    Case(
        "How many bytes of randomness are enough for tokens from the secrets module?",
        "32 bytes (256 bits)",
        "secrets tokens bytes randomness|secrets token_bytes entropy|secure random numbers secrets",
    ),
]
BRANCHES = CASES[:4]
DEEP_QUESTION = "Give an overview of some defaults and errors in the standard library."
FOLLOW_UP = "Say that again in one line, please."
