"""The small trained models that rank text: embedders and rerankers. Each loads on first use."""

import asyncio
import atexit
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from importlib.util import find_spec
from math import inf
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from cachetools import LRUCache

from agent.models import networks
from agent.models.networks import Converted, Network, Onnx

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
EMBEDDER_ORIGINAL = "sentence-transformers/all-MiniLM-L6-v2"  # the same model, for CTranslate2
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
TEXT_TOKENS, QUERY_TOKENS, PAIR_TOKENS = 160, 64, 256
CHARS_A_TOKEN = 8  # at most, so that no more than is needed is cut into tokens
REMEMBERED = 8192
DOWNLOAD_WAIT_SECONDS = 15
WATCHED_DOWNLOAD_WAIT_SECONDS = 600  # with a progress bar
RETRY_SECONDS = 900  # after a failed download

T = TypeVar("T")
_tokenizers: dict[str, Any] = {}
_loading_tokenizer = threading.Lock()


class Encoder(Generic[T]):
    """From a folder or by its Hugging Face name. `problem` says why it cannot be had."""

    weights: Sequence[str]

    def __init__(self, name: str, *, may_download: bool = True) -> None:
        self.name = self.files_of = name
        self.problem: str | None = None
        self._may_download = may_download and not networks.is_folder(name)
        self.is_ready = False
        self._loader: threading.Thread | None = None
        self._downloading_since: float | None = None
        self._has_failed = False
        self._retry_at = inf
        self._lock = threading.Lock()
        self._recent: LRUCache[Hashable, T] = LRUCache(REMEMBERED)

    async def load(self) -> bool:
        """Whether it can be used. A slow download goes on in the background, and does not delay the exit."""
        while self._is_coming(WATCHED_DOWNLOAD_WAIT_SECONDS if networks.shows_progress() else None):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return self.is_ready

    def _load_blocking(self) -> bool:
        while self._is_coming():
            time.sleep(0.01)
        return self.is_ready

    def _is_coming(self, patience: float | None = None) -> bool:
        with self._lock:
            if self._loader is None or time.monotonic() > self._retry_at:
                self._retry_at = inf
                self._loader = threading.Thread(target=self._load, name="ranking-model", daemon=True)
                self._loader.start()
        if self._has_failed:  # nobody waits for a later try
            return False
        since = self._downloading_since
        is_late = since is not None and time.monotonic() - since > (patience or DOWNLOAD_WAIT_SECONDS)
        return self._loader.is_alive() and not is_late

    def _load(self) -> None:
        try:
            if not (files := networks.on_disk(self.files_of, self.weights)):
                if not self._may_download:
                    self.problem = "is a folder without a model" if networks.is_folder(self.name) else None
                    return
                self.problem, self._downloading_since = "is still being downloaded", time.monotonic()
                files = networks.download(self.files_of, self.weights)
        except Exception:  # the hub's client has errors of many kinds
            self.problem = "could not be downloaded, and is no folder with a model and its tokenizer"
            self._has_failed, self._retry_at = True, time.monotonic() + RETRY_SECONDS
            return
        # Python aborts if it ends while a daemon thread is inside a runtime's native code.
        is_open = threading.Event()
        atexit.register(is_open.wait)
        try:
            self._tokenizer = _tokenizer(self.name, files[0])
            self._open(*files)
            self.is_ready, self.problem = True, None
        except ModuleNotFoundError as error:
            self.problem = f"needs {error.name}, which is not installed"
            if error.name == "onnxruntime":
                self.problem += " (the extra `onnx` has it, up to Python 3.14, or 3.13 on a Mac)"
        except Exception:  # the runtimes and tokenizers raise bare exceptions
            self.problem = f"could not be loaded from {files[1]}"
        finally:
            is_open.set()

    def _open(self, folder: Path, weights: Path) -> None:
        raise NotImplementedError

    def _tokens(self, text: str, most: int) -> Any:
        plain = text[: most * CHARS_A_TOKEN].encode(errors="replace").decode()
        tokens = self._tokenizer.encode(plain, add_special_tokens=False)
        tokens.truncate(most)
        return tokens

    def _remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            value = self._recent.get(key)
        if value is None:
            value = compute()  # outside the lock, so that threads encode side by side
            with self._lock:
                self._recent[key] = value
        return value


class Embedder(Encoder[np.ndarray]):
    weights: tuple[str, ...] = (*networks.ONNX, networks.SAFETENSORS)

    def __init__(self, name: str = EMBEDDER) -> None:
        super().__init__(name)
        if name == MULTILINGUAL_EMBEDDER:
            self.weights = (networks.SAFETENSORS,)  # its ONNX file is not quantised
        elif not find_spec("onnxruntime"):
            self.weights = (networks.SAFETENSORS, *networks.ONNX)
            self.files_of = EMBEDDER_ORIGINAL if name == EMBEDDER else name

    def embed(self, texts: Sequence[str]) -> np.ndarray | None:
        """One unit vector a text, or None if the model cannot be had. Blocks; safe in any thread."""
        if not self._load_blocking():
            return None
        return np.array(list(map(self._known_vector, texts)), dtype=np.float32).reshape(-1, self._width)

    def _open(self, folder: Path, weights: Path) -> None:
        self._network: Network = Onnx(weights) if weights.suffix == ".onnx" else Converted(folder, weights)
        self._width = len(self._vector("ready"))

    def _known_vector(self, text: str) -> np.ndarray:
        return self._remembered(hash(text), lambda: self._vector(text))

    def _vector(self, text: str) -> np.ndarray:
        tokens = self._tokenizer.post_process(self._tokens(text, TEXT_TOKENS - 2))
        mean: np.ndarray = self._network.states(tokens.ids, tokens.type_ids).mean(axis=0)
        mean /= np.linalg.norm(mean) or 1.0
        return mean


class Reranker(Encoder[float]):
    weights = (networks.SAFETENSORS,)

    def logits(self, query: str, texts: Sequence[str]) -> np.ndarray | None:
        """The log-odds that each text answers the query, or None if the model cannot be had. Blocks."""
        if not self._load_blocking():
            return None
        return np.array([self._known_logit(query, text) for text in texts])

    def _open(self, folder: Path, weights: Path) -> None:
        self._network = Converted(folder, weights)
        self._head = self._network.head()

    def _known_logit(self, query: str, text: str) -> float:
        return self._remembered(hash((query, text)), lambda: self._logit(query, text))

    def _logit(self, query: str, text: str) -> float:
        asked = self._tokens(query, QUERY_TOKENS)
        pair = self._tokenizer.post_process(asked, self._tokens(text, PAIR_TOKENS - len(asked)))
        first = self._network.states(pair.ids, pair.type_ids)[0]
        inner, inner_bias, outer, outer_bias = self._head
        # Not with `@`, which would wake the threads of numpy's BLAS to spin.
        pooled = np.tanh(np.einsum("ij,j->i", inner, first) + inner_bias)
        return float((outer[0] * pooled).sum() + outer_bias[0])


def _tokenizer(name: str, folder: Path) -> Any:
    """The two multilingual models share XLM-RoBERTa's, which takes more memory than either of them."""
    from tokenizers import Tokenizer

    key = "xlm-roberta" if name in (MULTILINGUAL_EMBEDDER, MULTILINGUAL_RERANKER) else str(folder)
    with _loading_tokenizer:
        if key not in _tokenizers:
            tokenizer = Tokenizer.from_file(str(folder / networks.TOKENIZER))
            tokenizer.no_padding()
            tokenizer.no_truncation()
            _tokenizers[key] = tokenizer
        return _tokenizers[key]
