import shutil

import pytest
from playwright.sync_api import sync_playwright

import realgap as rg
from realgap.report import write_report

HOSTILE = "</script><img src=x onerror=alert(1)>$\\frac$"


@pytest.fixture(scope="module")
def opened(recorded, tmp_path_factory):
    """The report of a whole run in headless Chromium, and whatever went wrong on the way."""
    folder = shutil.copytree(recorded, tmp_path_factory.mktemp("report") / "project")
    for name, text in (
        ("pole.xml", HOSTILE.replace("<", "&lt;")),
        ("realgap.toml", HOSTILE.replace("\\", "\\\\")),
    ):
        (folder / name).write_text((folder / name).read_text().replace("hinge", text))
    with (folder / "realgap.toml").open("a") as project:  # [stress] is its last table
        project.write('trials = 50\nmargins = ["*.delay", "*.friction"]\n')
    path, troubles = write_report(rg.run(rg.load(folder))), []
    chromium = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    assert chromium, "this test needs Chromium on the PATH"
    with sync_playwright() as driver:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = driver.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page(offline=True)
        for event in ("pageerror", "dialog"):
            page.on(event, lambda trouble: troubles.append(trouble))
        page.on("request", lambda r: r.url == path.as_uri() or troubles.append(r.url))
        page.goto(path.as_uri())
        yield page, troubles
        browser.close()


def test_it_opens_with_the_verdict_and_needs_nothing_else(opened):
    page, troubles = opened
    verdict = page.locator("section").first.inner_text()
    assert "simulated stand-in" in verdict and "The twin is better than the model" in verdict
    assert page.locator("h2").all_inner_texts()[:5] == [
        "The gap, before and after",
        "Parameters",
        "The policy",
        "Behaviour",
        "Margins",
    ]
    assert page.locator("figure svg").count() == 3
    assert troubles == []


def test_a_users_names_stay_text(opened):
    page, _ = opened
    assert page.locator("img").count() == 0
    assert f"joint.{HOSTILE}.friction" in page.locator("td").all_inner_texts()
    assert f"joint.{HOSTILE}.position, before" in page.locator("svg text").all_text_contents()


def test_the_animation_plays_pauses_and_shows_every_robot(opened):
    page, troubles = opened
    figure = page.locator(".animation").first
    picture = "canvas => canvas.toDataURL()"
    page.wait_for_function("document.querySelector('.animation input').value > 2")
    figure.locator("input[type=range]").fill("20")
    paused = figure.locator("canvas").evaluate(picture)
    page.wait_for_timeout(100)
    assert figure.locator("canvas").evaluate(picture) == paused
    figure.locator("input[type=range]").fill("70")
    assert figure.locator("canvas").evaluate(picture) != paused
    names = figure.locator("script").evaluate(
        "s => JSON.parse(s.textContent).robots.map(r => r.name)"
    )
    assert (names, troubles) == (["simulated stand-in", "model", "twin"], [])


def test_an_episode_is_drawn_solid_and_moves(opened):
    page, troubles = opened
    figure, pictures = page.locator(".animation").nth(1), set()
    for frame in ("0", "40"):
        figure.locator("input[type=range]").fill(frame)
        pictures.add(figure.locator("canvas").evaluate("canvas => canvas.toDataURL()"))
    assert (len(pictures), troubles) == (2, [])


def test_it_fits_a_phone(opened):
    page, _ = opened
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
