"""Settings that a phase or an arm can change for itself."""

from typing import Annotated, Any, TypeVar

from pydantic import Field

from study.design.settings import Role, Settings, Table, merged, validate

PARTS = ("timing", "stimuli", "fixation", "keys", "responses", "text")
FIXED_FOR_A_STUDY = {"stimuli": ("levels", "count", "table", "rows"), "text": ("font",)}
Part = TypeVar("Part", bound=Settings)


class Overrides(Settings):
    """Each has any of the keys of the study's table of the same name."""

    timing: dict[str, Any] = Field(default_factory=dict)
    stimuli: dict[str, Any] = Field(default_factory=dict)
    fixation: dict[str, Any] = Field(default_factory=dict)
    keys: dict[str, Any] = Field(default_factory=dict)
    responses: dict[str, Any] = Field(default_factory=dict)
    text: Annotated[dict[str, Any], Role.WORDING] = Field(default_factory=dict)

    @property
    def changes(self) -> dict[str, Table]:
        return {part: own for part in PARTS if (own := getattr(self, part))}


def changed(part: Part, changes: Table, place: str) -> Part:
    table = part.model_dump()
    if changes.keys() & {"shape", "images"} and "images" in table:  # The old pictures go.
        table |= {"images": [], "right_images": [], "image_checksums": []}
    return validate(type(part), merged(table, changes), place)
