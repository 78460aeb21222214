"""Which files of a folder are its data."""

from pathlib import Path

from study.errors import InputError

_TRIALS = "_trials.csv"


def holds_data(path: Path) -> bool:
    return bool(_csv_files(path)) if path.is_dir() else path.suffix.lower() == ".csv"


def _csv_files(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in (*folder.glob("*"), *folder.glob("*/*"))
        if file.suffix.lower() == ".csv"
        and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
        and not file.name.lower().endswith(("_questionnaire.csv", "coding.csv"))
    )


def trial_files(path: Path) -> tuple[list[Path], list[Path]]:
    if path.is_file():
        return [path], []
    if not path.is_dir():
        raise InputError(f"{path}: there is no such folder or file. Check the path in --data.")
    found = _csv_files(path)
    ours = [file for file in found if file.name.lower().endswith(_TRIALS)]
    for session in path.glob("sub-*/sub-*_session.json"):
        expected = session.with_name(session.name.replace("_session.json", _TRIALS))
        if not expected.exists():
            raise InputError(f"{expected} is missing. Restore it, or move its folder elsewhere.")
    files = ours or [file for file in found if file.parent == path]
    if not files:
        raise InputError(
            f"{path} holds no trial files. Give --data a folder of sub-… folders, or a CSV file."
        )
    return files, sorted(set(found) - set(files))


def sibling(file: Path, ending: str) -> Path:
    stem = file.name[: -len(_TRIALS)] if file.name.lower().endswith(_TRIALS) else file.stem
    return file.with_name(stem + ending)


def input_files(files: list[Path]) -> list[Path]:
    """The files whose contents decide what is read."""
    return files
