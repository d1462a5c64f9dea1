"""Ten runs against a real server and a real model that is too weak to solve anything. Opt in: see `OPT_IN`."""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rlm_workbench as rlm
from tests.support.scripted import FILES

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WINDOW = 8192
BUDGET = {"turns": 4, "calls": 4, "tokens": 30_000, "seconds": 90, "cell_seconds": 5}
OPT_IN = (
    f"downloads {MODEL} (270 MB) and keeps a core busy for minutes. To opt in: put llama.cpp's llama-server on PATH, "
    "pip install '.[real-model]', and set RLM_TEST_REAL_MODEL=1"
)

pytestmark = pytest.mark.skipif(os.environ.get("RLM_TEST_REAL_MODEL") != "1", reason=OPT_IN)

FEE = "What is the fee, and is it refundable?"
ORDERS = pd.DataFrame({"item": ["lamp", "desk", "rug"] * 40, "price": range(120)})
RUNS = {
    "a short text": (FEE, FILES["terms.md"][:300], {}),
    "files": ("Why do the cart and the invoice differ?", FILES, {}),
    "the codebase contract": ("Where is a total rounded?", FILES, {"contract": "codebase"}),
    "a typed answer": ("How many lamps were ordered?", ORDERS, {"answer_type": int}),
    "the portable sandbox": ("Which is longest?", ["ant", "giraffe", "cat"], {"sandbox": "portable"}),
    "delegation": (FEE, FILES["terms.md"], {"depth": 2, "contract": "loose"}),
    "a plain prompt": (FEE, FILES["terms.md"][:1500], {"strategy": "plain"}),
    "retrieval": (FEE, FILES["terms.md"][:4000], {"strategy": "rag"}),
    "few tokens": (FEE, FILES, {"budget": {"tokens": 3000}}),
    "few seconds": (FEE, FILES["terms.md"][200:], {"budget": {"seconds": 2}}),
}


def write_gguf(source, path):
    """The model in llama.cpp's format. Its makers publish this size only as safetensors."""
    import gguf
    import safetensors

    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokenizer = json.loads((source / "tokenizer.json").read_text(encoding="utf-8"))
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in safetensors.deserialize((source / "model.safetensors").read_bytes()):
        raw = np.frombuffer(tensor["data"], np.uint8)
        weights = gguf.dequantize(raw, gguf.GGMLQuantizationType[tensor["dtype"]]).reshape(tensor["shape"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring rows, and transformers halves
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    from huggingface_hub import snapshot_download

    assert shutil.which("llama-server"), f"This test {OPT_IN}"
    folder = tmp_path_factory.mktemp("model")
    write_gguf(Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])), folder / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --ctx-size {WINDOW} --parallel 1 --threads 1 --seed 0"
    with (folder / "server.log").open("wb") as log:
        server = subprocess.Popen(["llama-server", "-m", folder / "model.gguf", *flags.split()], stdout=log, stderr=log)
    try:
        while not is_up(port):
            assert server.poll() is None, (folder / "server.log").read_text(encoding="utf-8")
            time.sleep(0.2)
        yield rlm.Model("openai/smollm2", api_base=f"http://127.0.0.1:{port}/v1", window=WINDOW, max_tokens=96)
    finally:
        server.kill()
        server.wait()


def is_up(port):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/health"):
            return True
    except OSError:
        return False


def test_the_server_runs_the_real_model(model):
    """A wrongly converted model would babble, and the other tests would pass all the same."""
    greedy = rlm.Model(model.name, **model.params, temperature=0)
    with rlm.ask("What is the capital of France?", "Paris is in France.", model=greedy, strategy="plain") as run:
        call = run.journal.state.calls[1]
        assert "Paris" in call.ended.reply
        assert not call.ended.estimated


@pytest.mark.parametrize("case", RUNS)
def test_a_run_ends_in_a_clear_status_within_its_budget(model, case, capfd, caplog):
    question, context, options = RUNS[case]
    budget = rlm.Budget(**BUDGET | options.get("budget", {}))
    with rlm.ask(question, context, model=model, **options | {"budget": budget}) as run:
        status, reason, usage = run.status, run.reason, run.usage
        page = run.to_html("report.html").read_text(encoding="utf-8")
    with capfd.disabled():
        print(f"\n{case}: {status}, {len(run.turns)} turns, {usage}. {reason[:160]}")
    assert status in ("answered", "partial", "failed")
    assert run.answer is not None if status == "answered" else reason
    assert "Traceback" not in reason + "".join(capfd.readouterr()) + caplog.text
    assert status in page.lower()
    assert len(run.turns) <= budget.turns
    assert len(run.calls) <= budget.calls
    assert usage.input_tokens + usage.output_tokens <= budget.tokens
    assert usage.output_tokens or "budget" in options, "The model was never reached"
