"""A run as one HTML page that needs nothing else."""

from rlm_workbench.context import Context
from rlm_workbench.journal.state import State
from rlm_workbench.views.markup import Html, one_line, tag
from rlm_workbench.views.panels import Room
from rlm_workbench.views.snapshot import panels_html

_ROOM = Room(calls=200, notes=20_000, citations=20_000, characters=100_000, pictures=20_000_000)
_HEAD = """<meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<style>
body { max-width: 1280px; margin: 24px auto; padding: 0 16px; --jp-ui-font-size1: 14px }
@media (prefers-color-scheme: dark) {
  body {
    background: #111; color-scheme: dark; --jp-layout-color0: #111; --jp-ui-font-color1: #e8e8e8;
    --jp-mirror-editor-keyword-color: #6c6; --jp-mirror-editor-string-color: #ff7070;
    --jp-mirror-editor-number-color: #6b6;
  }
}
</style>"""


def to_html(state: State, context: Context | None) -> str:
    head = tag("head", Html(_HEAD), tag("title", one_line(state.question, 100)))
    return "<!doctype html>\n" + tag("html", head, tag("body", panels_html(state, context, _ROOM)), lang="en")
