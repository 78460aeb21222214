"""Writes the reference of commands, settings and the Python API: python docs/generate.py.

Names, types, limits and defaults come from the code. What a setting means is the comment above it
in its file of defaults under config/, or, where there is no such file, its line in meanings.toml.
"""

from collections.abc import Iterable
from pathlib import Path

from docs.generating import settings
from docs.generating.api import api
from docs.generating.commands import commands

DOCS = Path(__file__).parent
NOTICE = "<!-- Made by docs/generate.py, which says where to change it. -->"


def pages() -> dict[Path, str]:
    makers = (commands, api, settings.study_settings, settings.klein_settings)
    makers += (settings.columns_settings, settings.analysis_settings)
    makers += (settings.model_settings, settings.monitor_settings)
    return {
        DOCS / "reference" / f"{make.__name__.replace('_', '-')}.md": _joined(make())
        for make in makers
    }


def _joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(block.strip() for block in (*blocks, NOTICE) if block) + "\n"


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
