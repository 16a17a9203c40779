"""The play page, served by the real command on loopback."""

import http.client
import json
import random
import re
import shutil
import subprocess

import pytest

from envs.variants import every_name
from hexenvs.records import read_records
from zero.support import command

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
HEX = {"game": "hex", "options": {"size": 3}, "moves": []}


@pytest.fixture(scope="module")
def address():
    server = subprocess.Popen(
        command("play", "hex", "--no-browser"), stdout=subprocess.PIPE, text=True
    )
    try:
        yield re.search(r"http://(.*?)/", server.stdout.readline())[1]
    finally:
        server.kill()
        server.wait()


def send(address, path, body=None, **headers):
    connection = http.client.HTTPConnection(address, timeout=240)
    content = body if body is None or isinstance(body, bytes) else json.dumps(body)
    connection.request("GET" if body is None else "POST", path, content, headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "message"),
    [
        ("/", None, {}, 200, "hexzero"),
        ("/", None, {"Host": "example.invalid"}, 403, "its own page"),
        ("/api/view", {"record": HEX}, {"Origin": "http://example.invalid"}, 403, "its own page"),
        ("/api/view", {"record": HEX}, {"Origin": "null"}, 403, "its own page"),
        ("/../table.py", None, {}, 404, ""),
        ("/api/view", b" " * 270_000, {}, 413, "256 KiB"),
        ("/api/view", b"{", {}, 400, "invalid json"),
        ("/api/view", {"record": HEX | {"moves": ["a1", "a1"]}}, {}, 400, "a1 is occupied"),
        ("/api/view", {"record": HEX | {"options": {"size": 999}}}, {}, 400, "3 to 13"),
        ("/api/reply", {"record": HEX, "opponent": "uct@99999"}, {}, 400, "not on offer"),
        ("/api/reply", {"record": HEX, "opponent": "tests/data/v1/run"}, {}, 400, "not on offer"),
    ],
    ids=range(11),
)
def test_the_server_checks_every_request(address, path, body, headers, status, message):
    answer = send(address, path, body, **headers)
    assert answer[0] == status and message in answer[1]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not CHROMIUM:
        pytest.skip("there is no Chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def page(browser, address):
    page, problems = browser.new_page(viewport={"width": 375, "height": 750}), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda sent: address in sent.url or problems.append(sent.url))
    page.goto(f"http://{address}/")
    settle(page)
    yield page
    page.close()
    assert not problems


def settle(page):
    page.wait_for_selector('body[aria-busy="false"]')


def start(page, name, opponent, size):
    page.select_option("#game", f"{name}-v0")
    page.fill('[name="size"]', str(size))
    page.select_option("#opponent", opponent)
    page.click("#start")
    settle(page)


def click(page, *cells):
    for cell in cells:
        page.click(f'.target[aria-label="{cell}"]')
    settle(page)


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return read_records(download.value.path())[0]


@every_name
def test_a_whole_game_by_clicks_at_phone_width(page, name):
    start(page, name, "random", size=4 if name == "tritt" else 3)
    rng = random.Random(0)
    for _ in range(300):
        if page.inner_text("#status").startswith("Game over"):
            break
        rng.choice(page.locator(".target[tabindex], #tools button").all()).click()
        settle(page)
    record = saved(page)
    assert record.result.reason == "rules" and record.players == ("person", "random")
    assert page.inner_text("#moves") == " ".join(record.moves)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_triangle_takes_three_clicks_and_undo_takes_it_back(page):
    start(page, "trianglos", "person", size=6)
    for cell in ("a1", "k6", "a2", "k5", "c7", "i2"):
        click(page, cell)
    click(page, "a2", "a3", "c3")
    assert page.inner_text("#moves").endswith("i2 a2>a3,a1>c3")
    page.click("#undo")
    settle(page)
    page.click("#resign")
    settle(page)
    assert (len(saved(page).moves), saved(page).outcome) == (6, "seat 1 won by resignation")


def test_tritt_is_entered_slid_and_drawn_by_agreement(page):
    start(page, "tritt", "person", size=6)
    for cells in (("a2", "a3"), ("c2", "c1"), ("a2", "a4")):
        click(page, *cells)
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#draw")
    page.wait_for_selector("#status:has-text('drawn by agreement')")
    assert saved(page).moves == ("a1-a3", "c1-c3", "a2>a4")


def test_a_loaded_game_is_analysed_and_its_text_stays_text(page, tmp_path):
    name = "<b id=injected>x</b>"
    record = {"game": "mosaic", "moves": ["a1", "e5"], "players": [name, "y"]}
    (tmp_path / "game.jsonl").write_text(json.dumps(record))
    page.set_input_files("#file", tmp_path / "game.jsonl")
    page.wait_for_selector("#moves:has-text('a1 e5')")
    assert (
        page.inner_text("#players") == f"{name} against y" and not page.locator("#injected").count()
    )
    page.click("#analysis summary")
    page.wait_for_selector("#best li")
    assert page.inner_text("#verdict").startswith("pretrained@400: Red")
    assert page.locator("#insights rect").count() == 61
    assert len(page.get_attribute("#curve polyline", "points").split()) == 3

    (tmp_path / "bad.txt").write_text(f"a1 {name}")
    page.set_input_files("#file", tmp_path / "bad.txt")
    page.wait_for_selector("#error:has-text(\"move 2: '<b'\")")
    assert page.inner_text("#moves") == "a1 e5"
