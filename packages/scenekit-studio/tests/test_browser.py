"""The studio in Chromium, as a user drives it."""

import io
import json
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
import trimesh
import viser
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from viser.transforms import SO3
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

import scenekit
import scenekit_studio

FLAGS = ["--enable-unsafe-swiftshader", "--disable-background-networking", "--disable-component-update"]
MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


class User:
    def __init__(self, studio, page):
        self.studio, self.page, self.requests = studio, page, []
        page.set_default_timeout(60_000)
        page.on("request", lambda request: self.requests.append(request.url))
        page.goto(studio.url)
        expect(self.button("Generate")).to_be_visible()
        # The notice that there is no graphics card would cover the room.
        page.add_style_tag(content=".mantine-Notifications-root {display: none}")

    @property
    def scene(self):
        return self.studio.work.scene

    def piece(self, name):
        return next(piece for piece in self.scene.objects if piece.id == name)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.locator(f"xpath=//label[text()='{label}']/following::input[1]")

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def choose(self, label, option):
        self.page.get_by_label(label, exact=True).locator("visible=true").first.click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def upload(self, button, name, content):
        with self.page.expect_file_chooser() as chooser:
            self.button(button).click()
        chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})

    def until(self, holds):
        deadline = time.monotonic() + 60
        while not holds():
            assert time.monotonic() < deadline, self.studio._status.content
            self.page.wait_for_timeout(100)
        self.studio._queue.submit(int).result()

    def changes(self, act):
        before = self.studio.work.state
        act()
        self.until(lambda: self.studio.work.state is not before)

    def pixel(self, *point):
        """Where a point of the plan is on the page, once the camera is at rest."""
        self.page.wait_for_timeout(1000)
        camera = [*self.studio.server.get_clients().values()][-1].camera
        box = self.page.locator("canvas").first.bounding_box()
        x, y, z = SO3(camera.wxyz).inverse() @ (point - camera.position)
        focal = box["height"] / 2 / np.tan(camera.fov / 2)
        return box["x"] + box["width"] / 2 + focal * x / z, box["y"] + box["height"] / 2 + focal * y / z

    def drag(self, start, end, release=True):
        start, end = self.pixel(*start), self.pixel(*end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        if release:
            self.changes(self.page.mouse.up)

    def screenshot(self, name):
        if folder := os.environ.get("SCENEKIT_SCREENSHOTS"):
            self.page.wait_for_timeout(1500)
            self.page.screenshot(path=Path(folder, f"{name}.png"))


@pytest.fixture
def user(browser, make_scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = ("bed", "double_bed", 1.5, 2.95, 1.6, 2.1, 0.9, 0), (MARKUP, "dresser", 4.3, 3.7, 1, 0.5, 0.8, 0)
    scene = make_scene(*rows, type="bedroom", openings=[{"kind": "door", "from": [3.8, 0], "to": [4.7, 0]}])
    with (
        scenekit_studio.view(scene, port=0) as studio,
        browser.new_page(viewport={"width": 1100, "height": 700}) as page,
    ):
        yield User(studio, page)


def test_drag_undo_reload_generate_and_download(user, tmp_path):
    page = user.page
    user.drag((1.5, 2.6, 0.5), (3.7, 2.6, 0.5), release=False)
    expect(page.get_by_text(f"Colliding: bed, {MARKUP}")).to_be_visible()
    user.screenshot("dragging")
    user.changes(page.mouse.up)
    assert user.piece("bed").center[:2] == pytest.approx((3.7, 2.95), abs=0.15)
    user.changes(user.button("Undo").click)
    assert user.piece("bed").center[:2] == (1.5, 2.95)
    user.tab("Piece")
    user.changes(page.get_by_label("Locked").click)
    bed = user.piece("bed")

    page.reload()
    user.field("Want").fill("sofaa")
    user.button("Generate").click()
    expect(page.get_by_role("alert").filter(has_text="did you mean 'sofa'")).to_be_visible()
    assert len(user.scene.objects) == 2
    user.field("Want").fill("desk")
    user.changes(user.button("Generate").click)
    assert user.piece("bed") == bed and user.piece("desk-1") and len(user.studio.work.state.options) == 4
    user.screenshot("generated")

    with page.expect_download() as download:
        user.button("Download").click()
    assert {"bed", "desk-1"} <= set(trimesh.load_scene(download.value.path(), "glb").graph.nodes)
    user.button("Save").click()
    expect(page.get_by_role("status").filter(has_text="room.json")).to_be_visible()
    assert scenekit.load(tmp_path / "room.json")[0].objects == user.scene.objects
    assert all(url.startswith((user.studio.url, "blob:", "data:")) for url in user.requests)


def test_shape_open_and_trace_a_plan(user):
    user.tab("Plan")
    user.drag((0, 0, 0.1), (-1, 0, 0.1))
    assert user.scene.room.polygon.bounds == pytest.approx((-1, 0, 5, 4), abs=0.11) and len(user.scene.room.floor) == 4
    user.choose("A click", "adds a window")
    user.changes(lambda: user.page.mouse.click(*user.pixel(2, 0.1, 0)))
    assert user.scene.room.openings[1].start == pytest.approx((1.4, 0), abs=0.11)

    user.field("Size").fill(__file__)
    user.button("New floor").click()
    expect(user.page.get_by_role("alert").filter(has_text="is not a size")).to_be_visible()
    plan = {"units": "cm", "floor": [[0, 0], [300, 0], [0, 400]]}
    user.changes(lambda: user.upload("Open a plan", "../a b.json", json.dumps(plan).encode()))
    assert user.scene.room.polygon.area == 6

    picture = Image.new("RGB", (400, 300), "white")
    picture.paste("tan", (40, 60, 360, 260))
    picture.paste("red", (40, 60, 80, 100))
    picture.save(content := io.BytesIO(), "PNG")
    user.upload("Open a picture", "plan.png", content.getvalue())
    expect(user.button("Use this outline")).to_be_visible()
    for corner in ((1, 1), (9, 1), (9, 6), (1, 6)):
        user.page.mouse.click(*user.pixel(*corner, 0))
    user.screenshot("tracing")
    user.changes(user.button("Use this outline").click)
    assert user.scene.room.polygon.bounds == pytest.approx((0.5, 0.5, 4.5, 3), abs=0.06)
    user.screenshot("traced")


def test_graph_layers_blend_and_side_by_side(user):
    user.tab("Look")
    for layer in ("Regions", "Edges", "Relations", "Parts", "Walkable area"):
        user.page.get_by_label(layer, exact=True).click()
    user.button("Start from this room").click()
    user.tab("Graph")
    user.choose("Subject", MARKUP)
    user.changes(user.button("Add relation").click)
    assert user.scene.relations == ((MARKUP, "left_of", "bed"),)
    assert user.piece(MARKUP).center[0] < user.piece("bed").center[0]
    user.changes(user.button("Add node").click)
    assert len(user.scene.objects) == 3
    user.screenshot("layers")
    user.tab("Look")
    user.changes(user.button("Blend to this room").click)
    user.changes(lambda: user.page.get_by_role("slider").first.press("Home"))
    assert user.piece(MARKUP).center[0] == 4.3

    user.tab("Furnish")
    user.choose("Method", "atiss")
    expect(user.page.get_by_text("Want", exact=True)).to_be_hidden()
    user.page.get_by_text("Side by side").click()
    user.changes(user.button("Set beside").click)
    assert user.studio.work.state.beside.origin.method == "hgn"
    user.screenshot("beside")


def test_only_its_own_page_gets_the_scene(rooms):
    def answers(origin):
        address, protocol = studio.url.replace("http", "ws"), f"viser-v{viser.__version__}"
        with connect(address, origin=origin, subprotocols=[protocol], max_size=None, proxy=None) as socket:
            try:
                return bool(socket.recv(30))
            except ConnectionClosed:
                return False

    with scenekit_studio.view(rooms[0], port=0) as studio:
        assert studio.server.get_host() == "127.0.0.1"
        assert answers(studio.url) and not answers("http://elsewhere.invalid") and not answers("null")
