"""What the two stimuli of a trial look like."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from study.design.settings import Settings
from study.errors import InputError
from study.files import checksum

MAX_IMAGE_PIXELS = 4096


class Stimuli(Settings):
    shape: Literal["pies", "bars", "dots", "images"] = "pies"
    levels: int = Field(ge=2, le=20)
    slices: int = Field(ge=2, le=24)  # of a pie or a bar, or places for a dot
    diameter_deg: float = Field(gt=0, le=30)
    offset_deg: float = Field(gt=0, le=30)
    images: list[str] = Field(default_factory=list)  # a file for each level
    right_images: list[str] = Field(default_factory=list)  # if the right side has its own
    # Filled in on loading, so that a session can tell that it shows the same pictures.
    image_folder: str = ""
    image_checksums: list[str] = Field(default_factory=list)

    def image_files(self) -> list[Path]:
        """The left side's, then the right's."""
        names = [*self.images, *(self.right_images or self.images)]
        # A study written on Windows runs elsewhere too.
        return [Path(self.image_folder, name.replace("\\", "/")) for name in names]

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        if self.shape == "images":
            if {len(self.images), len(self.right_images or self.images)} != {self.levels}:
                raise ValueError(f"images needs {self.levels} files, one for each level.")
        elif self.images or self.right_images:
            raise ValueError('there are images, so add shape = "images".')
        elif self.levels > self.slices:
            raise ValueError("levels is more than slices. Lower it, or add slices.")
        if self.offset_deg <= self.diameter_deg / 2:
            raise ValueError("the stimuli overlap. Make offset_deg more than half of diameter_deg.")
        return self


def located(stimuli: Stimuli, source: object) -> Stimuli:
    """With the checksums of its images, each of which is opened to show that it can be."""
    from PIL import Image

    from study.design.images import read_image

    for file in stimuli.image_files():
        try:
            with Image.open(file) as image:
                if max(image.size) > MAX_IMAGE_PIXELS:
                    raise ValueError(f"it is over {MAX_IMAGE_PIXELS} pixels across")
            read_image(file)
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise InputError(
                f"{source}: stimuli.images: {file} cannot be used "
                f"({getattr(error, 'strerror', None) or error}). Give a PNG or JPEG file, by its "
                "path from the study file."
            ) from None
    return stimuli.model_copy(
        update={"image_checksums": list(map(checksum, stimuli.image_files()))}
    )


def check_images_unchanged(stimuli: Stimuli) -> None:
    for file, stored in zip(stimuli.image_files(), stimuli.image_checksums, strict=True):
        if not file.is_file() or checksum(file) != stored:
            raise InputError(f"{file} is not the picture that this session began with. Restore it.")
