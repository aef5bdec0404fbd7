"""Remakes the manual's pictures, by following its pages: python -m tests.screenshot"""

import os
import re
import tempfile
from collections import Counter
from contextlib import chdir

from tdtui.ui.toolkit.rendering import as_svg
from tests.manual_reader import MANUAL, PAGES, Reader, links_of


def shrunk(svg):
    """Rich's picture, without its clipping, its long names and the patches that only repeat the background."""
    page = Counter(re.findall(r'<rect fill="(#\w+)"', svg)).most_common(1)[0][0]
    for pattern, replacement in (
        (r'<defs>.*?</defs>| clip-path=".*?"|<!--.*?-->', ""),
        (r"terminal-\d+-", ""),
        (rf'<rect fill="{page}" x[^>]*/>|<text[^>]*>(&#160;|\n)*</text>', ""),
        (r'<rect fill="#\w+" stroke=', f'<rect fill="{page}" stroke='),
        (r' shape-rendering="crispEdges"', ""),
        (r"<svg ", '<svg shape-rendering="crispEdges" '),
        (r"&#160;", "\N{NO-BREAK SPACE}"),
        (r"\n\s+", "\n"),
    ):
        svg = re.sub(pattern, replacement, svg, flags=re.DOTALL)
    return svg


def take(name, screen):
    (MANUAL / name).write_text(shrunk(as_svg(screen.session.paint())), encoding="utf-8")


if __name__ == "__main__":
    for page in PAGES:
        if any(link.endswith(".svg") for link in links_of(page)):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                os.environ.update(XDG_STATE_HOME=folder, XDG_CONFIG_HOME=folder)
                Reader(take).read(page)
