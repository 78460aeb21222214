"""The files that a study names: found on loading, checked, and left out on sharing."""

import re
from itertools import count, takewhile
from pathlib import Path

from study.category.lists import read_stimuli, read_trial_list
from study.category.stimuli import Stimuli
from study.design.settings import Table, nested, validate
from study.errors import InputError
from study.files import checksum, file_name

MAX_IMAGE_PIXELS = 4096
_NAMES_OF_FILES = {"images", "right_images", "image", "picture", "table", "trial_list"}
_FOLDER = "<folder>"  # of a phase's trial list, until the list is read


def note_folder(table: Table, folder: Path) -> None:
    """In one of a study's files, wherever it names another."""
    stimuli = table.get("stimuli")
    if isinstance(stimuli, dict) and stimuli.get("table") and not stimuli.get("rows"):
        stimuli["rows"] = read_stimuli(folder, stimuli["table"])
        stimuli |= {"shape": "table", "images": [], "right_images": [], "image_folder": str(folder)}
    arms = [*nested(dict, table.get("arms"))][1:]
    for own in nested(dict, [stimuli, table.get("phases"), table.get("tasks"), arms]):
        has_new_rows = own.get("rows") and "image_folder" not in own
        if own.get("images") or own.get("picture") or has_new_rows:
            own["image_folder"] = str(folder)
        if own.get("trial_list") and not own.get("listed"):
            own[_FOLDER] = folder


def read_lists(table: Table, source: object) -> None:
    """In a whole study, whose stimuli may come from another file than its phases."""
    for phase in (own for own in nested(dict, table.get("phases")) if _FOLDER in own):
        stimuli = validate(Stimuli, table.get("stimuli", {}), f"{source}: stimuli")
        key = f"{source}: phase {phase.get('name')}: trial_list"
        phase["listed"] = read_trial_list(phase.pop(_FOLDER), phase["trial_list"], stimuli, key)


def listed_maps(table: Table) -> Table:
    """With a table of stimuli, each map that is used is one of its columns."""
    try:
        rows = [row if isinstance(row, dict) else dict(row) for row in table["stimuli"]["rows"]]
        names = dict.fromkeys(name for order in table["map_orders"] for name in order)
        columns, given = rows[0]["p"], {name: dict(own) for name, own in table["maps"].items()}
    except (LookupError, TypeError, ValueError):
        return table  # Validation will say what is wrong, if there is a table at all.
    maps = {}
    for name in map(str, names):
        column = f"p_{name.lower()}"
        if not {column, f"{column}_1"} & {*columns} and len(names) == 1:
            column = "p"
        of_each = [*takewhile(columns.__contains__, (f"{column}_{n}" for n in count(1)))]
        if column not in columns and not of_each:
            raise ValueError(
                f"map_orders: {table['stimuli'].get('table')} has no column p_{name}. Add it, with "
                f"the probability of option 1, or p_{name}_1, p_{name}_2, … with each option's. Or "
                "name maps that it has: "
                f"{', '.join(columns) or 'none'}."
            )
        own = given.get(name, {})
        if own.get("kind", "listed") != "listed":
            own = {"subspace": own.get("subspace", "")}
        p = [row["p"].get(column, [row["p"][each] for each in of_each]) for row in rows]
        maps[name] = own | {"kind": "listed", "p": p}
    if all(_has_made_up_subspace(name, given.get(name, {})) for name in maps):
        maps = {name: own | {"subspace": ""} for name, own in maps.items()}
    return table | {"maps": maps}


def _has_made_up_subspace(name: str, stored: Table) -> bool:
    """A map with no subspace used to be stored with its own name as one."""
    made_up = re.sub(r"^(?=\d|all$)", "map", re.sub(r"[^a-z0-9]", "", name.lower()))
    return "p" in stored and "subspace_as_given" not in stored and stored.get("subspace") == made_up


def without_paths(table: Table, *, keep_names: bool) -> Table:
    """Changes the table. Checksums still say which pictures were shown."""
    parts = [table.get(key) for key in ("stimuli", "phases", "arms", "tasks")]
    for own in list(nested(dict, parts)):
        own.pop("image_folder", None)
        for key in own.keys() & _NAMES_OF_FILES:
            if not keep_names:
                del own[key]
            elif isinstance(names := own[key], list | str):
                own[key] = file_name(names) if isinstance(names, str) else [*map(file_name, names)]
    return table


def image_checksum(file: Path, place: str) -> str:
    """The file is opened first, to show that it can be."""
    from PIL import Image

    from study.design.images import read_image

    try:
        with Image.open(file) as image:
            if max(image.size) > MAX_IMAGE_PIXELS:
                raise ValueError(f"it is over {MAX_IMAGE_PIXELS} pixels across")
        read_image(file)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{place}: {file} cannot be used ({getattr(error, 'strerror', None) or error}). Give a "
            "PNG or JPEG file, by its path from the file that names it."
        ) from None
    return checksum(file)
