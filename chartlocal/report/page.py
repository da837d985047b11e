"""`report.html`, which loads the ES modules in `app/` through an import map."""

import base64
import json
from pathlib import Path

from chartlocal.files import write_bytes, write_text

APP_DIRECTORY = Path(__file__).with_name("app")
PAGE_NAME = "report.html"
MODULE_PREFIX = "#app/"
"""As under `imports` in package.json, so that Node and the type checker resolve it too."""
ENTRY_SCRIPT = f'import "{MODULE_PREFIX}main.js";'
SERVED_IMPORT_MAP = json.dumps({"imports": {MODULE_PREFIX: "./report/app/"}})


def write_page(run_directory: Path) -> None:
    """Write the read-only page and its style sheets."""
    asset_directory = run_directory / "report" / "app"
    style_sheets = {path.name: path for path in APP_DIRECTORY.glob("*.css")}
    for path in asset_directory.glob("*"):
        if path.suffix in (".js", ".css") and path.name not in style_sheets:
            path.unlink()
    for name, path in style_sheets.items():
        write_bytes(asset_directory / name, path.read_bytes())
    write_text(run_directory / PAGE_NAME, render_page(_build_inline_import_map()))


def render_page(import_map: str, run_id: str | None = None) -> str:
    """Return the page's HTML. With a `run_id`, it is editable and expects a server."""
    scripts = (
        f'<script type="importmap">{import_map}</script>\n'
        f'<script type="module">{ENTRY_SCRIPT}</script>'
    )
    html = (
        (APP_DIRECTORY / PAGE_NAME).read_text(encoding="utf-8").replace("<!-- scripts -->", scripts)
    )
    return html.replace("<body>", f'<body data-run-id="{run_id}">') if run_id else html


def _build_inline_import_map() -> str:
    """Map each module to a data URL, since browsers refuse to import from `file:` URLs."""
    imports = {}
    for path in sorted(APP_DIRECTORY.rglob("*.js")):
        name = path.relative_to(APP_DIRECTORY).as_posix()
        source = base64.b64encode(path.read_bytes() + f"//# sourceURL={name}".encode()).decode()
        imports[MODULE_PREFIX + name] = f"data:text/javascript;charset=utf-8;base64,{source}"
    return json.dumps({"imports": imports}, indent=0)
