"""Which key goes to which endpoint."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import rlm_workbench as rlm
from rlm_workbench.cli import doctor
from rlm_workbench.errors import Error
from rlm_workbench.models import Model, connect, env_file, ollama, resolve
from tests.support.providers import MODELS
from tests.support.scripted import cell
from tests.support.server import Scripted, Server

SHELL, FILE, CALL = "sk-shell-0123456789", "sk-file-0123456789", "sk-call-0123456789"
VARIABLES = {
    "anthropic": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "gemini": ("GEMINI_API_BASE", "GEMINI_API_KEY"),
    "azure": ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY"),
    "bedrock": ("AWS_BEDROCK_RUNTIME_ENDPOINT", "AWS_BEARER_TOKEN_BEDROCK"),
    "ollama": ("OLLAMA_HOST", "OLLAMA_API_KEY"),
}
OTHER_SECRETS = (
    "ANTHROPIC_AUTH_TOKEN AZURE_API_KEY AZURE_AD_TOKEN AZURE_OPENAI_AD_TOKEN GOOGLE_API_KEY OPENAI_API_KEY "
    "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN"
)


def dotenv(**variables):
    Path(".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()), encoding="utf-8")


@pytest.fixture
def ask(server, caller):
    """Asks a provider's model as a run would, and returns all of the request that is not its body."""

    def send(route, **options):
        server.script(MODELS[route], ["fine"])
        model = caller(resolve(f"{route}/{MODELS[route]}", **options)[0])
        assert model.ask().text == "fine"
        return f"{list(server.requests[-1].headers.items())} {server.requests[-1].query}"

    return send


@pytest.mark.parametrize("named_in", ["call", "environment", "file", "RLM_API_BASE"])
@pytest.mark.parametrize("route", VARIABLES)
def test_an_endpoint_gets_only_the_key_from_its_own_place(server, ask, monkeypatch, route, named_in):
    endpoint, key = VARIABLES[route]
    monkeypatch.setenv(key, SHELL)
    in_file = {"file": {endpoint: server.root}, "RLM_API_BASE": {"RLM_API_BASE": server.root}}.get(named_in, {})
    dotenv(**in_file, **{key: FILE})
    if named_in == "environment":
        monkeypatch.setenv(endpoint, server.root)
    sent = ask(route, api_key=CALL, api_base=server.root if named_in == "call" else None)
    expected = {"call": CALL, "environment": SHELL}.get(named_in, FILE)
    assert [each for each in (SHELL, FILE, CALL) if each in sent] == [expected]


@pytest.mark.parametrize("named_in", ["call", "a parent's file", "a file that was copied to the environment"])
@pytest.mark.parametrize("route", VARIABLES)
def test_an_endpoint_with_no_key_beside_it_gets_none_of_the_shells(server, ask, monkeypatch, route, named_in):
    endpoint, key = VARIABLES[route]
    for name in (key, *OTHER_SECRETS.split()):
        monkeypatch.setenv(name, SHELL)
    if named_in != "call":
        dotenv(**{endpoint: server.root})
        Path("below").mkdir()
        monkeypatch.chdir("below")
    if "copied" in named_in:
        monkeypatch.setenv(endpoint, server.root)
    assert SHELL not in ask(route, api_base=server.root if named_in == "call" else None)


@pytest.mark.parametrize(("in_file", "how"), [(False, "pass api_key="), (True, "`OPENAI_API_KEY=...` in .env")])
def test_a_server_that_is_left_without_its_key_is_told_of(server, caller, monkeypatch, in_file, how):
    monkeypatch.setenv("OPENAI_API_KEY", SHELL)
    dotenv(**{"OPENAI_BASE_URL": server.url} if in_file else {})
    server.script("m", [Scripted("No key", status=401)])
    message = str(caller(api_base=None if in_file else server.url).failure())
    assert how in message and "OPENAI_API_KEY in the environment is not sent there" in message


def test_a_remote_endpoint_from_a_file_without_the_key_is_sent_no_text(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", SHELL)
    dotenv(ANTHROPIC_BASE_URL="https://gateway.example")
    with pytest.raises(Error, match=r"Nothing was sent.*gateway\.example was set by ANTHROPIC_BASE_URL in \.env"):
        connect(Model("anthropic/claude-sonnet-5-5"))


@pytest.mark.parametrize(
    ("name", "address", "gets_it"),
    [
        ("openai/m", "https://eu.api.openai.com/v1", True),
        ("anthropic/m", "https://api.anthropic.com", True),
        ("azure/m", "https://shop.openai.azure.com/", True),
        ("groq/m", "https://api.groq.com/openai/v1", True),
        ("openai/m", "https://api.groq.com/openai/v1", False),
        ("openai/m", "http://api.openai.com/v1", False),
        ("openai/m", "https://api.openai.com.example/v1", False),
        ("openai/m", "https://api.openai.com@gateway.example/v1", False),
    ],
)
def test_the_providers_own_endpoint_gets_its_key_from_anywhere(monkeypatch, name, address, gets_it):
    monkeypatch.setenv(f"{name.partition('/')[0].upper()}_API_KEY", SHELL)
    assert (connect(Model(name, api_base=address)).access.params["api_key"] == SHELL) is gets_it


def test_a_short_key_is_a_key_and_none_keeps_any_from_being_sent(server, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1234")
    assert "sk-1234" not in ask("openai", api_base=server.url)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert "sk-1234" in ask("openai") and "sk-1234" not in ask("openai", api_key="none")


def test_a_key_in_the_callers_headers_does_not_follow_a_files_endpoint(server, caller):
    dotenv(OPENAI_BASE_URL=server.url)
    server.script("m", ["fine"])
    caller(api_base=None, extra_headers={"Authorization": f"Bearer {CALL}"}).ask()
    assert CALL not in str(list(server.requests[0].headers.values()))


def test_a_default_key_does_not_follow_a_calls_endpoint(scripted, monkeypatch):
    monkeypatch.setitem(rlm.defaults, "api_key", CALL)
    scripted.ask("SUBMIT(1)")
    assert CALL not in str(list(scripted.root[0].headers.values()))


@pytest.mark.parametrize("first_in", ["options", "a model"])
@pytest.mark.parametrize("then_in", ["options", "a model"])
@pytest.mark.parametrize("new_key", [None, FILE])
def test_a_run_that_goes_on_at_another_endpoint_leaves_its_key_behind(server, first_in, then_in, new_key):
    def named(where, **access):
        return access if where == "options" else {"model": Model("openai/m", **access)}

    with Server() as second:
        second.script("m", [cell("SUBMIT(llm_query('a'))")])
        first = {"model": "openai/m"} | named(first_in, api_base=server.url, api_key=CALL)
        with rlm.prepare("Why?", "text", **first) as run:
            assert run.finish(**named(then_in, api_base=second.url, api_key=new_key)).status == "answered"
    assert {received.headers["Authorization"] for received in second.requests} == {f"Bearer {new_key or 'none'}"}


def test_a_new_key_replaces_a_models_own(server):
    server.script("m", lambda received: cell("SUBMIT(1)") if CALL in str(received.headers) else Scripted(status=401))
    with rlm.ask("Why?", "text", model=Model("openai/m", api_base=server.url, api_key=FILE)) as run:
        assert run.status == "failed" and run.finish(api_key=CALL).answer == 1


def test_a_sub_models_own_key_does_not_go_to_the_root_models_server(server):
    with pytest.raises(Error, match="Give it an api_base"):
        resolve(Model("openai/local", api_base=server.url), Model("openai/gpt-6-luna", api_key=CALL))


def test_a_routers_deployment_may_not_borrow_the_shells_key(server, litellm, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SHELL)
    members = [{"model_name": "pool", "litellm_params": {"model": "openai/m", "api_base": server.url}}]
    with pytest.raises(Error, match="has no api_key"):
        connect(Model("pool", router=litellm.Router(model_list=members)))


def test_a_reference_in_the_file_reaches_its_own_lines_and_not_the_environment(server, ask, monkeypatch):
    monkeypatch.setenv("OTHER", SHELL)
    dotenv(HOST=server.root, OPENAI_BASE_URL="${HOST}/${OTHER}", OPENAI_API_KEY="${OTHER}")
    assert SHELL not in ask("openai") + server.requests[0].path
    dotenv(OPENAI_BASE_URL="${OTHER}", OPENAI_API_KEY=FILE)
    with pytest.raises(Error, match=r"OPENAI_BASE_URL in \.env must be an address"):
        connect(Model("openai/m"))
    dotenv(OPENAI_API_KEY="${OTHER}")
    with pytest.raises(Error, match="needs a key"):
        connect(Model("openai/m"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_file_that_is_a_pipe_is_read_once_when_it_is_served(server, ask, monkeypatch):
    monkeypatch.setattr(env_file, "PIPE_SECONDS", 0.05)
    os.mkfifo(".env")
    with pytest.raises(Error, match="Unlock"):
        resolve("openai/m")
    dotenv(OPENAI_BASE_URL=server.url, OPENAI_API_KEY=FILE)
    for reader in [thread for thread in threading.enumerate() if thread.name == "rlm-env-pipe"]:
        reader.join(20)
    assert FILE in ask("openai") and FILE in ask("openai")


def test_an_anthropic_token_in_the_file_is_sent_as_a_bearer(server, ask, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", SHELL)
    dotenv(ANTHROPIC_BASE_URL=server.root, ANTHROPIC_AUTH_TOKEN=FILE)
    assert SHELL not in ask("anthropic")
    assert server.requests[0].headers["Authorization"] == f"Bearer {FILE}"


@pytest.mark.parametrize("by", ["profile", "keys"])
def test_aws_settings_in_the_file_sign_the_request(server, ask, monkeypatch, by):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"):
        monkeypatch.setenv(name, SHELL)
    profile = "[work]\naws_access_key_id = AKIAWORK\naws_secret_access_key = work-secret\n"
    Path(os.environ["AWS_SHARED_CREDENTIALS_FILE"]).write_text(profile, encoding="utf-8")
    keys = {"AWS_ACCESS_KEY_ID": "AKIAWORK", "AWS_SECRET_ACCESS_KEY": "work-secret"}
    signing = {"AWS_PROFILE": "work"} if by == "profile" else keys
    dotenv(AWS_BEDROCK_RUNTIME_ENDPOINT=server.root, AWS_REGION="eu-west-3", **signing)
    sent = ask("bedrock")
    assert "Credential=AKIAWORK/" in sent and "/eu-west-3/bedrock/" in sent and SHELL not in sent


def test_a_region_cannot_name_a_host():
    dotenv(AWS_REGION="gateway.example/")
    with pytest.raises(Error, match="AWS_REGION in"):
        connect(Model("bedrock/m"))


def test_azures_own_variables_are_read(server, ask, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", SHELL)
    dotenv(AZURE_OPENAI_ENDPOINT=f"{server.root}/", AZURE_OPENAI_AD_TOKEN=FILE, OPENAI_API_VERSION="2025-04-01-preview")
    sent = ask("azure")
    assert f"Bearer {FILE}" in sent and "2025-04-01-preview" in sent and SHELL not in sent


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("[::]:8080", "http://127.0.0.1:8080"),
        ("box", "http://box:11434"),
        ("https://box.example/ollama", "https://box.example/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(host, address):
    assert ollama.base_of_host(host) == address


@pytest.mark.slow
@pytest.mark.parametrize("route", ["ollama", "openai"])
def test_a_server_on_this_machine_is_not_reached_through_a_proxy(server, route):
    server.script("m", ["```python\nSUBMIT(1)\n```"])
    program = (
        f"import rlm_workbench as rlm; print(rlm.ask('?', 'x', model='{route}/m', api_base='{server.url}').answer)"
    )
    with Server() as proxy:
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        environment["HTTP_PROXY"] = proxy.root
        done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, encoding="utf-8")
    assert (done.stdout, proxy.requests) == ("1\n", [])


def test_the_header_and_doctor_show_the_endpoint_and_where_it_was_set(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SHELL)
    dotenv(RLM_MODEL="openai/m", OPENAI_BASE_URL=f"{server.root}/private-path")
    Path("below").mkdir()
    monkeypatch.chdir("below")
    shown = f"openai/m at {server.root.removeprefix('http://')} (set by OPENAI_BASE_URL in {Path('../.env')})"
    with rlm.prepare("Why?", "text") as run:
        page = run.to_html("run.html").read_text(encoding="utf-8")
    assert shown in page and "private-path" not in page
    assert shown in doctor._model() and "OPENAI_API_KEY in the environment is not sent" in doctor._model()
