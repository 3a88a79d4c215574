"""The progress bar of the long-running commands."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress


@contextmanager
def progress_bar(*, threaded: bool = True) -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function that takes a description, the work done and the total. Only a terminal shows the bar.

    Unless it is `threaded`, the bar is drawn within those calls alone, so that it cannot disturb a timing.
    """
    console = Console(stderr=True)
    with Progress(console=console, transient=True, auto_refresh=threaded, disable=not console.is_terminal) as bar:
        task = bar.add_task("")

        def show(description: str, done: int, total: int) -> None:
            if done < bar.tasks[0].completed:  # the next piece of work has begun
                bar.reset(task)
            bar.update(task, description=escape(description), completed=done, total=total, refresh=not threaded)

        yield show
