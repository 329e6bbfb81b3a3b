import os
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest

from agent.models import encoders, networks
from agent.models.encoders import Embedder, Reranker
from agent.search.ranking import Ranker
from tests.standins.encoders import needs_english


@pytest.fixture
def downloads(monkeypatch):
    """The names asked of a hub that has nothing, on a machine that has nothing."""
    asked = []

    def download(name, weights):
        asked.append(name)
        raise OSError

    monkeypatch.setattr(networks, "on_disk", lambda name, weights: None)
    monkeypatch.setattr(networks, "download", download)
    return asked


def test_a_hub_that_cannot_be_reached_is_given_up_on_quietly(tmp_path):
    script = "from agent.models.encoders import Embedder; e = Embedder(); print(e.embed(['a']), e.problem)"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path)}
        environment = os.environ | hub | {"HF_HUB_OFFLINE": "0", "NO_PROXY": "127.0.0.1"}
        done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout.startswith("None could not be downloaded")
    assert done.stderr == ""


async def test_a_failed_download_is_not_tried_for_each_question_but_later(downloads):
    model = Embedder()
    assert [await model.load() for _ in range(3)] == [False] * 3
    assert len(downloads) == 1
    model._retry_at = 0
    assert not await model.load()
    model._loader.join()
    assert len(downloads) == 2


async def test_a_slow_download_is_not_waited_for(downloads, monkeypatch):
    finished = threading.Event()
    monkeypatch.setattr(networks, "download", lambda name, weights: finished.wait(20) / 0)
    monkeypatch.setattr(encoders, "DOWNLOAD_WAIT_SECONDS", 0.01)
    model = Embedder()
    assert (await model.load(), model.problem) == (False, "is still being downloaded")
    finished.set()


async def test_nothing_is_fetched_before_it_is_needed_or_for_a_language_not_met(downloads):
    ranker = Ranker(Embedder())
    assert downloads == []
    await ranker.warm_up()
    assert sorted(downloads) == sorted([Embedder().files_of, encoders.RERANKER])
    assert await ranker.relevance("坐渡轮要多少钱？", ["The ferry is free."]) is None
    assert downloads[2:] == [encoders.MULTILINGUAL_RERANKER]


async def test_with_a_folder_the_hub_is_never_asked(downloads, tmp_path):
    ranker = Ranker(Embedder(str(tmp_path)))
    await ranker.warm_up()
    await ranker.relevance("坐渡轮要多少钱？", ["The ferry is free."])
    assert downloads == []
    assert ranker.notice.endswith(f"the model {tmp_path} is a folder without a model.")


@needs_english
def test_a_model_in_a_folder_is_the_same_model():
    folder, _ = networks.on_disk(Embedder().files_of, Embedder().weights)
    assert np.array_equal(Embedder(str(folder)).embed(["A toll."]), Embedder().embed(["A toll."]))


@needs_english
def test_a_vector_does_not_depend_on_its_neighbours():
    alone, together = Embedder().embed(["A toll."]), Embedder().embed(["A toll.", "A ferry. " * 500])
    assert np.array_equal(alone[0], together[0])
    assert np.linalg.norm(together, axis=1) == pytest.approx([1, 1])


@needs_english
@pytest.mark.parametrize("folder", ["new", "damaged", "unwritable"])
def test_the_converted_reranker_scores_as_the_original_does(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(networks, "own_folder", lambda: tmp_path / "converted")
    if folder == "unwritable":
        (tmp_path / "converted").write_text("a file, where the folder should be")
    if folder == "damaged":
        Reranker(encoders.RERANKER).logits("a", ["b"])
        next(tmp_path.rglob("model.bin")).write_text("cut short")
    said = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    logits = Reranker(encoders.RERANKER).logits("How many people live in Berlin?", said)
    assert logits == pytest.approx([8.61, -4.32], abs=0.3)


async def test_without_onnxruntime_the_same_model_is_fetched_for_ctranslate2(downloads, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    model = Embedder()
    await model.load()
    assert (downloads, model.weights[0]) == ([encoders.EMBEDDER_ORIGINAL], networks.SAFETENSORS)


async def test_a_model_that_has_only_onnx_weights_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(encoders, "_tokenizer", lambda name, folder: None)
    (tmp_path / "model.onnx").touch()
    model = Embedder(str(tmp_path))
    assert not await model.load()
    assert "the extra `onnx`" in model.problem


def test_the_exit_waits_for_a_model_that_is_being_opened():
    script = """
import threading, time
from agent.models import encoders
began = threading.Event()
encoders.networks.on_disk, encoders._tokenizer = lambda *_: ("folder", "weights"), lambda *_: None
encoders.Embedder._open = lambda *_: (began.set(), time.sleep(0.3), print("opened", flush=True))
encoders.Embedder()._is_coming()
began.wait()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "opened\n"
