import socket

import pytest

from rlm_workbench.errors import Error
from tests.support.server import Scripted


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("trained", "given", "window"),
    [(131072, {}, 32768), (8192, {}, 8192), (131072, {"window": 65536}, 65536), (8192, {"num_ctx": 65536}, 8192)],
)
@pytest.mark.parametrize("name", ["ollama/m", "ollama_chat/m"])
def test_the_window_is_set_and_cutting_is_turned_off(server, caller, name, trained, given, window, stream):
    server.script("m", ["fine"])
    server.ollama_window = trained
    model = caller(name, **given)
    assert model.ask(stream=stream).dollars == 0
    [received] = server.requests
    assert received.path == "/api/chat"
    assert received.body["options"] == {"num_ctx": window, "num_predict": 100}
    assert received.body["truncate"] is False
    assert model.client.limits.window == window


def test_a_prompt_that_filled_the_window_was_cut(server, caller):
    server.script("m", [Scripted("made up", input_tokens=4096)])
    assert caller("ollama/m", window=4096).failure("1,2,3\n" * 1000).kind == "truncated"


def test_a_model_that_is_not_pulled_says_how_to_get_it(caller):
    with pytest.raises(Error, match="ollama pull absent"):
        caller("ollama/absent")


def test_a_stopped_server_says_how_to_start_it(caller):
    with socket.socket() as unused, pytest.raises(Error, match="ollama serve"):
        unused.bind(("127.0.0.1", 0))
        caller("ollama/m", api_base=f"http://127.0.0.1:{unused.getsockname()[1]}")
