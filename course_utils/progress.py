"""The one progress bar of every download.

It is text, because a widget would leave "model not found" in a saved notebook. It is alone,
because a notebook cannot move the cursor up, so a second bar adds a line at each redraw.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm


def progress_bar(title: str, total_bytes: float | None) -> tqdm:
    return tqdm(
        desc=title, total=total_bytes, unit="B", unit_scale=True, unit_divisor=1024, position=0
    )


@contextmanager
def one_progress_bar(title: str) -> Iterator[type[tqdm]]:
    """A class for `huggingface_hub`'s `tqdm_class`, which opens several bars for one download.

    All of them are hidden. Through Xet, one counts the bytes that have arrived, and another those
    on the disk. The first moves steadily but may end short, and the second moves in rare jumps.
    Our own bar shows whichever is ahead. It appears with the first byte, so there is none when
    nothing has to be downloaded.
    """
    byte_counters: list[tqdm] = []
    visible: tqdm | None = None

    class HiddenBar(tqdm):
        def __init__(
            self,
            iterable: Iterable[Any] | None = None,
            total: float | None = None,
            initial: float = 0,
            unit: str = "",
            **_: Any,
        ) -> None:
            super().__init__(iterable, total=total, initial=initial, disable=True)
            self.counts_bytes = unit == "B"  # another bar counts files
            if self.counts_bytes:
                byte_counters.append(self)

        def update(self, n: float = 1) -> None:
            nonlocal visible
            if not self.counts_bytes:
                return
            with self.get_lock():  # several files may arrive at once, each on its own thread
                self.n += n
                done = max(counter.n for counter in byte_counters)
                # The hub raises the total of the arrived bytes when they pass the file's size.
                total = min((bar.total for bar in byte_counters if bar.total), default=None)
                if visible is None:
                    visible = progress_bar(title, total)
                visible.total = total
                visible.update(min(done, total or done) - visible.n)

    try:
        yield HiddenBar
    finally:
        if visible is not None:
            visible.close()
