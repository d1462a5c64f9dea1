"""A learner's own copy of the notebooks, and JupyterLab opened on it."""

import contextlib
import os
import tempfile
from pathlib import Path

from rlm_workbench.errors import Error
from rlm_workbench.labs.lessons import NOTEBOOKS, QUICKSTART, notebooks


def copy_notebooks(folder: Path) -> list[Path]:
    """Add the notebooks that the folder lacks, and return those. A file that is there is never written to."""
    missing = [name for name in notebooks() if not os.path.lexists(folder / name)]
    try:
        for name in missing:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            draft = (folder / name).with_name(f".{name.name}.draft")  # half a copy would pass for a learner's work
            draft.write_bytes((NOTEBOOKS / name).read_bytes())
            draft.replace(folder / name)
    except OSError as error:
        raise Error(f"Cannot copy the notebooks to {folder}: {error.strerror}. Name another folder.") from None
    return missing


def trust_untouched(folder: Path) -> None:
    """Let stored snapshots keep their styles and scripts. What anyone has changed is not ours to vouch for."""
    import nbformat
    from nbformat.sign import NotebookNotary

    notary = NotebookNotary()
    with contextlib.closing(notary.store):
        for name in notebooks():
            ours = (NOTEBOOKS / name).read_bytes()
            if (folder / name).is_file() and (folder / name).read_bytes() == ours:
                notary.sign(nbformat.reads(ours.decode("utf-8"), as_version=4))


def open_lab(folder: Path, arguments: list[str]) -> None:
    """Serve the folder until JupyterLab is shut down."""
    from ipykernel.kernelspec import write_kernel_spec
    from jupyterlab.labapp import LabApp

    with tempfile.TemporaryDirectory(prefix="rlm-kernel-") as own:
        # A "python3" kernel that the user once installed may be another Python, which lacks this package.
        write_kernel_spec(Path(own) / "kernels" / "python3")
        os.environ["JUPYTER_PATH"] = os.pathsep.join(filter(None, [own, os.environ.get("JUPYTER_PATH")]))
        os.chdir(folder)
        LabApp.launch_instance(
            [f"--ServerApp.root_dir={Path.cwd()}", f"--LabApp.default_url=/lab/tree/{QUICKSTART}", *arguments]
        )
