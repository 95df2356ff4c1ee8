"""Training in two processes, and generating in workers and shards."""

import socket
import subprocess
import sys
from itertools import islice

import pytest
import torch
from safetensors.torch import load_file

import scenekit

PLAN = {"floor": "4x3.5", "room_type": "bedroom"}
TINY = {"width": 16, "message_width": 8, "batch_size": 6}


def torchrun(folder, *words, module="scenekit"):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port} -m {module}"
    done = subprocess.run(
        [sys.executable, *launcher.split(), *map(str, words)], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def gradients(folder):
    """Adam's first moments, which are a running mean of the gradients."""
    tensors = load_file(folder / "checkpoint.safetensors")
    return torch.cat([tensors[name].flatten() for name in sorted(tensors) if name.endswith("/exp_avg")])


def test_two_processes_have_one_processs_gradients_and_resume(tmp_path, rooms_file):
    options = ["--data", rooms_file, "--out", "two", "--device", "cpu", *(f"--set={k}={v}" for k, v in TINY.items())]
    for steps, more in ((2, []), (4, ["--resume"])):
        assert torchrun(tmp_path, "train", "anchor", "--steps", steps, *options, *more).count("Wrote") == 1
        settings = TINY | {"splits": 2}
        scenekit.train(
            "anchor", rooms_file, out=tmp_path / "one", steps=steps, settings=settings, resume=True, quiet=True
        )
        torch.testing.assert_close(gradients(tmp_path / "two"), gradients(tmp_path / "one"), rtol=1e-3, atol=1e-5)
    assert gradients(tmp_path / "one").abs().max() > 0.01


def test_a_split_batch_has_the_whole_ones_gradient_where_there_is_no_noise(tmp_path, rooms_file):
    quiet = {"width": 32, "layers": 1, "dropout": 0, "batch_size": 7}
    for splits in (1, 3):
        with pytest.MonkeyPatch.context() as patch:
            for real in (torch.rand, torch.rand_like, torch.randint_like):
                patch.setattr(torch, real.__name__, lambda *a, real=real, **k: real(*a, **k).fill_(1))
            scenekit.train(
                "atiss",
                rooms_file,
                out=tmp_path / f"{splits}",
                steps=1,
                settings=quiet | {"splits": splits},
                quiet=True,
            )
    torch.testing.assert_close(gradients(tmp_path / "3"), gradients(tmp_path / "1"), rtol=1e-3, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*scenekit.plugins().methods.specs, "parts", "atlasnet", "deepsdf", "sgpn"])
def test_everything_that_learns_does_so_in_two_processes(tmp_path, name):
    torchrun(tmp_path, "train", name, "--steps", 1, "--out", "two", "--device", "cpu")
    scenekit.train(name, out=tmp_path / "one", steps=1, settings={"splits": 2}, device="cpu", quiet=True)
    torch.testing.assert_close(gradients(tmp_path / "two"), gradients(tmp_path / "one"), rtol=1e-3, atol=1e-5)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_gloos_threads_end_with_the_training(tmp_path):
    (tmp_path / "job.py").write_text("""import pathlib, scenekit
scenekit.train("anchor", "builtin:30", steps=1, out="run", device="cpu", quiet=True)
print(*(path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")))""")
    threads = torchrun(tmp_path, module="job")
    assert threads.strip() and "gloo" not in threads


def test_workers_and_shards_change_no_byte(cli, tmp_path):
    words = ["generate", "--floor", "4x3.5", "--room-type", "bedroom", "-n", "11", "--batch-size", "4", "--out"]
    cli(*words, "one.jsonl")
    cli(*words, "workers.jsonl", "--workers", 2)
    for shard in range(3):
        cli(*words, "array.jsonl", "--shard", f"{shard}/3")
    torchrun(tmp_path, *words, "ranks.jsonl")
    whole = (tmp_path / "one.jsonl").read_bytes()
    for name, files in (("workers", 1), ("array", 3), ("ranks", 2)):
        parts = sorted(tmp_path.glob(f"{name}*"))
        assert len(parts) == files and b"".join(part.read_bytes() for part in parts) == whole
    assert whole.count(b"\n") == 11 and not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("suffix", [".jsonl", ".svg"])
def test_an_interrupted_order_goes_on_and_another_does_not_take_its_rooms(tmp_path, suffix):
    def stop(written):
        if written.rooms == 7:
            raise KeyboardInterrupt

    def order(seed=0):
        return scenekit.generate_stream(**PLAN, n=9, batch_size=3, seed=seed)

    whole = [path.read_bytes() for path in order().save(tmp_path / f"whole{suffix}").files]
    for seed, resumed in ((0, 6), (1, 0)):
        with pytest.raises(KeyboardInterrupt):
            order(seed).save(tmp_path / f"{seed}{suffix}", stop)
        assert not (tmp_path / f"{seed}{suffix}").exists()
        written = order().save(tmp_path / f"{seed}{suffix}")
        assert (written.resumed, written.rooms) == (resumed, 9)
        assert [path.read_bytes() for path in written.files] == whole
    assert not list(tmp_path.glob(".*"))


def test_a_stream_takes_only_the_plans_that_it_needs(rooms):
    def plans():
        yield from rooms[:8]
        raise AssertionError("read too far")

    assert len(list(islice(scenekit.generate_stream(like=plans(), batch_size=1), 1))) == 1
    assert next(scenekit.generate_stream(**PLAN, n=10**12)).id == "room-1"
