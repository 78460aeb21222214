"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Study = Annotated[
    str, Option(help="A shipped study, such as menghi2021, quick or klein4, or a TOML file.")
]
StudyOfData = Annotated[
    str | None,
    Option("--study", help="The study: it names the default folder, or describes a lab's own CSV."),
]
NewData = Annotated[
    Path | None, Option("--data", help="The data folder.", show_default="data/<study>")
]
Data = Annotated[
    Path | None,
    Option(help="A data folder, or a CSV of trials.", show_default="the one data set under data/"),
]
Out = Annotated[
    Path | None, Option(help="Where to write.", show_default="results/<the data folder's name>")
]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override one setting; repeatable.")
]
Seed = Annotated[int, Option(min=0, help="Fixes everything that is random.")]
StudySeed = Annotated[
    int | None,
    Option("--seed", min=0, help="Fixes everything that is random.", show_default="the study's"),
]
Jobs = Annotated[
    int | None, Option(min=1, help="Cores to use. It never changes a result.", show_default="all")
]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="A Dask scheduler, as host:port. It never changes a result."),
]
StudyOfFits = Annotated[
    str | None, Option(help="The design.", show_default="that of the fits, else menghi2021")
]
Booth = Annotated[str, Option(help="This booth's name, such as A. It begins each ID: A-001.")]
Monitor = Annotated[str, Option(help="A saved or Monitor Center profile's name, or a TOML file.")]
