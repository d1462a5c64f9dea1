"""Execute the notebooks from the recordings, and store them with their outputs. Arguments pick some by name."""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from ipykernel.kernelspec import write_kernel_spec
from nbclient import NotebookClient

import rlm_workbench as rlm
from rlm_workbench.labs.lessons import NOTEBOOKS, notebooks
from rlm_workbench.labs.model_choice import RECORDED


def replay_settings(folder: Path, sandbox: str) -> dict[str, str]:
    """Environment variables for a kernel of this Python that replays on `sandbox`, whatever its user has set up."""
    write_kernel_spec(folder / "kernels" / "python3")
    (folder / "profile_default").mkdir()
    (folder / "profile_default" / "ipython_config.py").write_text(f"c.RLM.sandbox = {sandbox!r}\n", encoding="utf-8")
    models = dict.fromkeys(["RLM_LAB_MODEL", "RLM_LAB_SUB_MODEL"], RECORDED)
    return models | dict.fromkeys(["JUPYTER_PATH", "IPYTHONDIR"], str(folder))


def off_the_path(folder: Path) -> list[str]:
    """The questions of the runs made in `folder` that asked for a reply which no recording has."""
    journals = (folder / ".rlm" / "runs").glob("*.jsonl")
    return [rlm.open_run(path).question for path in journals if b"left the recorded path" in path.read_bytes()]


def store(path: Path, folder: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    metadata = dict(notebook.metadata)
    NotebookClient(notebook, store_widget_state=False, record_timing=False, coalesce_streams=True).execute(cwd=folder)
    if questions := off_the_path(folder):
        sys.exit(f"{path.name} left the recorded path, and was not stored. Record again: {questions}")
    notebook.metadata = nbformat.from_dict(metadata)  # without the version of this Python
    nbformat.write(notebook, path)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(replay_settings(Path(scratch), "portable"))
        for name in notebooks():
            if not sys.argv[1:] or any(word in str(name) for word in sys.argv[1:]):
                store(NOTEBOOKS / name, Path(tempfile.mkdtemp(dir=scratch)))
                print(f"Stored {name}")


if __name__ == "__main__":
    main()
