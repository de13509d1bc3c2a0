"""Takes the README's picture: the latest sweep in the database that TOOLSOAK_DATABASE_URL names.

python -m benchmarks.screenshot                 # docs/dashboard.png
python -m benchmarks.screenshot --all FOLDER    # every page: light, dark and on a phone

The README shows the database that `python -m benchmarks.find_replayed --log gemma4-26b-a4b --keep FOLDER` leaves.
"""

import argparse
from pathlib import Path

from tests.dashboard import chromium, serving
from toolsoak.config import Config

LOOKS = {
    "light": {"viewport": {"width": 1280, "height": 800}},
    "dark": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "dark"},
    "phone": {"viewport": {"width": 390, "height": 800}},
}


def take_readme_picture(browser, sweep_url, path):
    """From the top of the page to the end of the verdict."""
    page = browser.new_page(**LOOKS["light"], device_scale_factor=1.5)
    page.goto(sweep_url)
    verdict = page.get_by_role("region", name="Verdict").bounding_box()
    clip = {"x": 0, "y": 0, "width": 1280, "height": verdict["y"] + verdict["height"] + 15}
    page.screenshot(path=path, clip=clip, full_page=True)


def take_every_page(browser, url, sweep_url, folder):
    for look, options in LOOKS.items():
        page = browser.new_page(**options)
        steps = {
            "sweep": (page.goto, sweep_url),
            "cell": (page.click, "a.tile:has(.sign:not(.unscored))"),
            "trial": (page.click, "a[href^='/trials/']"),
            **{name: (page.goto, f"{url}/{name}") for name in ("sweeps", "trials", "history", "fleet")},
        }
        for name, (go, where) in steps.items():
            go(where)
            page.wait_for_load_state()
            page.screenshot(path=folder / f"{name}-{look}.png", full_page=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sweep", nargs="?", help="an id or a name; the default is the latest")
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "docs" / "dashboard.png")
    arguments = parser.parse_args()
    with serving(Config().database_url, TOOLSOAK_API_TOKEN="") as url, chromium() as browser:
        sweep_url = f"{url}/sweeps/{arguments.sweep}" if arguments.sweep else url
        if arguments.all:
            take_every_page(browser, url, sweep_url, arguments.all)
        else:
            take_readme_picture(browser, sweep_url, arguments.output)
