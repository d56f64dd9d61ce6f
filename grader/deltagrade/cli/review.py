from pathlib import Path

import click

from deltagrade.cli.common import results_argument
from deltagrade.terminal import say


@click.command()
@results_argument
@click.option("--port", type=int, default=0, help="The port on 127.0.0.1. Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--marker", "author", help="Your name in the history. Default: your login.")
def command(results: Path, port: int, no_browser: bool, author: str | None) -> None:
    """Open a local page for manual marks, overrides and appeals."""
    import signal
    import threading
    import time
    import webbrowser
    from contextlib import suppress

    from deltagrade.gradebook.database import FILE
    from deltagrade.reporting.review.server import serving

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with serving(results, port=port, author=author) as site, suppress(KeyboardInterrupt):
        say(f"Review at {site.url}")
        say("Keep that address to yourself. Marks are saved as you go; Ctrl-C stops.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[site.launch_url], daemon=True).start()
        while True:
            time.sleep(1)
    if site.session.share:
        say(f"\nWhen you have finished, send back {results / FILE}.")
    elif site.session.changed:
        say("\nThe marks are saved. Run `deltagrade feedback` to put them on the students' pages.")
