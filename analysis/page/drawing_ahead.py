"""Other processes that draw the figures while the statistics are still being worked out."""

from __future__ import annotations

import gc
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING

from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend.reduction import dumps

from analysis.page.style import panels
from study.registry import DEFAULT_KIND

if TYPE_CHECKING:  # The helpers start before this process loads pandas.
    from analysis.page.blocks import Picture

Saved = tuple[bytes, bytes]  # a PNG and a PDF
_MOST_HELPERS = 3
_NOT_WORTH_LOADING = 3  # figures: a helper is done before this process could load matplotlib
_HAND_OVER = ContextVar[Callable[[bytes], Future[Saved]] | None]("hand_over", default=None)


class Drawing:
    """With no helpers, `finish` draws everything."""

    def __init__(self, hand_over: Callable[[bytes], Future[Saved]] | None = None) -> None:
        self._hand_over = hand_over
        self._begun: dict[tuple[Picture, tuple[str, ...]], Future[Saved]] = {}

    def begin(self, banners: Sequence[str], picture: Picture) -> None:
        if self._hand_over and (key := (picture, (*banners,))) not in self._begun:
            with suppress(Exception):  # This process does whatever a helper cannot.
                task = bytes(dumps(partial(_save, picture, banners)))
                self._begun[key] = self._hand_over(task)

    def finish(
        self, banners: Sequence[str], pictures: Sequence[Picture], meanwhile: Callable[[], None]
    ) -> list[Saved]:
        """Helpers take figures from the front of the queue, and this process from the back."""
        for picture in pictures:
            self.begin(banners, picture)
        meanwhile()
        saved, waiting = {}, [future for future in self._begun.values() if not future.done()]
        if len(waiting) <= _NOT_WORTH_LOADING:
            wait(waiting)
        for (picture, marks), future in reversed(self._begun.items()):
            is_wanted = picture in pictures and marks == (*banners,)
            is_drawn = not future.cancel() and is_wanted and not future.exception()
            if is_wanted:
                saved[picture] = future.result() if is_drawn else _save(picture, banners)
        return [saved.get(picture) or _save(picture, banners) for picture in pictures]


def _save(picture: Picture, banners: Sequence[str]) -> Saved:
    from analysis.page.saving import png_and_pdf

    return png_and_pdf(picture.draw, banners)


def _load() -> None:
    """The first figure is slow, whatever it shows."""
    from analysis.page.saving import png_and_pdf
    from analysis.paradigm import analyses_of

    png_and_pdf(lambda: panels(1, 1, 1)[0], [])
    analyses_of(DEFAULT_KIND)


def _run(task: bytes) -> Saved:
    return pickle.loads(task)()


@contextmanager
def drawing_ahead(cores: int) -> Iterator[Drawing]:
    """Within another, it uses the same helpers."""
    if (count := min(cores - 1, _MOST_HELPERS)) < 1 or _HAND_OVER.get():
        yield Drawing(_HAND_OVER.get())
        return
    helpers = ProcessPoolExecutor(count, initializer=gc.disable, env={"OPENBLAS_NUM_THREADS": "1"})
    # The queue is here, where a figure can be taken back until a helper is free for it.
    feeders = ThreadPoolExecutor(count)
    for _ in range(count):
        feeders.submit(wait, [helpers.submit(_load)])

    def hand_over(task: bytes) -> Future[Saved]:
        return feeders.submit(lambda: helpers.submit(_run, task).result())

    outside = _HAND_OVER.set(hand_over)
    try:
        yield Drawing(hand_over)
    finally:
        _HAND_OVER.reset(outside)
        feeders.shutdown(wait=False, cancel_futures=True)
        helpers.shutdown(kill_workers=True)
