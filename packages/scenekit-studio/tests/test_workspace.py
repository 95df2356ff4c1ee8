import io
import zipfile

import pytest

import scenekit
import scenekit_studio
from scenekit_studio.files import exported, uploaded_scenes
from scenekit_studio.server import is_own_page
from scenekit_studio.workspace import Workspace


def test_a_rebound_name_is_not_the_studios_page():
    assert is_own_page("http://localhost:80", "localhost:80", "127.0.0.1")
    assert not is_own_page("http://localhost:81", "localhost:80", "127.0.0.1")
    assert not is_own_page("http://rebound.invalid:80", "rebound.invalid:80", "127.0.0.1")
    assert is_own_page("http://desk.invalid:80", "desk.invalid:80", "0.0.0.0")


def test_undo_and_redo_cross_rooms(rooms):
    work = Workspace(rooms[:3], (), (), None)
    whole = work.scene
    work.commit(scenekit.edit(whole, remove=[whole.objects[0].id]))
    less = work.scene
    work.go_to(2)
    work.undo()
    assert work.scene == whole
    work.redo()
    assert work.state.scenes[0] == less != whole


def test_stopping_saves_every_room_and_replaces_no_file(rooms, tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    source, taken = scenekit.save(rooms[:3], "rooms.jsonl")[0], write("rooms-edited.jsonl", "mine")
    before = source.read_bytes()
    with scenekit_studio.view(source, port=0) as studio:
        studio.work.go_to(1)
    assert len(list(tmp_path.iterdir())) == 2
    with scenekit_studio.view(source, port=0) as studio:
        studio.work.commit(scenekit.edit(studio.work.scene, lock={rooms[0].objects[0].id: True}))
    saved = scenekit.load("rooms-edited-2.jsonl")
    assert saved[0].objects[0].locked and saved[1:] == rooms[1:3]
    assert (source.read_bytes(), taken.read_text()) == (before, "mine")


def test_a_download_of_several_files_is_a_zip_that_can_be_opened_again(rooms):
    name, content = exported([scenekit.with_shapes(rooms[0]).changed(id="../x")], ".json")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        scene, _ = sorted(archive.namelist(), key=len)
        assert "/" not in name and (uploaded_scenes(scene, archive.read(scene))[0].boxes == rooms[0].boxes).all()


def test_a_host_that_cannot_be_bound_is_one_error(rooms):
    with pytest.raises(scenekit.SceneKitError, match="cannot listen"):
        scenekit_studio.view(rooms[0], host="192.0.2.1")
