"""The authors' archive, written as our records."""

from pathlib import Path

from study.archive import Archive, read_archive
from study.discovery import holds_data
from study.errors import InputError
from study.files import check_can_be_folder, staged
from study.results import write_provenance
from study.settings import CONFIG
from study.writer import RecordWriter


def import_archive(source: str | Path, data: str | Path) -> Archive:
    """Importing again changes nothing, and a folder with other data in it is refused."""
    data = Path(data)
    check_can_be_folder(data)
    archive = read_archive(Path(source))
    with staged(data) as scratch:
        for record in archive.records:
            RecordWriter.create(scratch, record, durable=False).finish()
        if data.exists() and holds_data(data):
            _check_same(scratch, data)
            return archive
        if not (data / "analysis.toml").exists():
            rules = CONFIG / "published" / "menghi2021-analysis.toml"
            (scratch / "analysis.toml").write_bytes(rules.read_bytes())
        notes = {"passed_over": archive.passed_over, "gaps": archive.gaps}
        write_provenance(scratch, "import", notes, None, archive.checksums)
    return archive


def _check_same(scratch: Path, data: Path) -> None:
    """Empties `scratch` if `data` already holds the same CSVs."""
    for file in sorted(scratch.glob("*/*")):
        there = data / file.relative_to(scratch)
        if file.suffix == ".csv" and not (
            there.exists() and there.read_bytes() == file.read_bytes()
        ):
            raise InputError(
                f"{data} already holds other data ({there.name} is not the archive's), and is "
                "never overwritten. Give another --data folder."
            )
        file.unlink()
