"""What a fresh process does: what it imports, prints and connects to."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import Scripted

PROGRAM = """
import os, sys
url = sys.argv[1]

def allow_only_the_server(event, args):
    place = args[1] if event == "socket.connect" else args[:2] if event == "socket.getaddrinfo" else None
    if place and f"//{place[0]}:{place[1]}/" not in url:
        print("tried to reach", place)
        raise OSError("not the test's server")

if os.name != "nt":  # where asyncio connects a socket to itself
    sys.addaudithook(allow_only_the_server)

from rlm_workbench.models import Cache, Model, Request, connect

for name in ["openai/llama-3-8b", "anthropic/claude-haiku-4-5", "gemini/gemini-3.8-flash", "ollama/llama3.9"]:
    client = connect(Model(name, api_base=url), Cache(".rlm"))
    for stream in (True, False):
        request = Request([{"role": "user", "content": str(stream)}], 100, stream=stream)
        reply = client.stored(request) or client.submit(request, lambda progress: None).result()
        assert reply.text == "a whole reply"
print(reply.source, client.limits.window, "litellm" in sys.modules, "FROM_DOTENV" in os.environ)
"""


def run(*arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM")}
    done = subprocess.run([sys.executable, "-c", *arguments], env=environment, capture_output=True, encoding="utf-8")
    return done.stdout + done.stderr


@pytest.mark.slow
def test_a_first_run_is_silent_and_reaches_only_its_server_and_a_second_needs_no_litellm(server):
    Path(".env").write_text("FROM_DOTENV=1\n", encoding="utf-8")
    for name in ["llama-3-8b", "claude-haiku-4-5", "gemini-3.8-flash", "llama3.9"]:
        faults = [Scripted(status=500), Scripted("a reply cut short", fault="cut")]
        server.script(name, [*faults, Scripted("a whole reply", usage=False), "a whole reply"])
    assert run(PROGRAM, server.url) == "live 32768 True False\n"
    server.requests.clear()
    assert run(PROGRAM, server.url) == "cache 32768 False False\n"
    assert not server.requests


def test_preloading_returns_at_once_and_a_process_may_end_meanwhile():
    program = "import sys, rlm_workbench.models as m; m.preload(); print('litellm.main' in sys.modules)"
    assert run(program) == "False\n"
