"""The notebooks run, and objects show themselves and their progress in one."""

import re
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

import hashweave as hw
from hashweave import _coding, _display
from support import content_of, small_group

EXAMPLES = Path(__file__).parents[2] / "examples"
PICTURES = {"picture_under_attack": 3, "big_numbers": 1, "schemes_compared": 3}
WIDGET = "application/vnd.jupyter.widget-view+json"


def facts(shown):
    return dict(re.findall("<tr><th[^>]*>([^<]*)</th><td[^>]*>([^<]*)</td>", shown._repr_html_()))


def gauges(html):
    return re.findall('title="([^"]*)"', html)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebook_is_stored_bare_and_runs(path, tmp_path, monkeypatch):
    for variable in "JUPYTER_DATA_DIR", "IPYTHONDIR":  # so that the user's kernels and profiles stay out
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    nbclient.execute(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    assert kinds.count("image/png") == PICTURES[path.stem]
    assert {"text/html", WIDGET} <= set(kinds)


def test_manifest_and_packets_show_their_facts(swarm):
    shown = facts(swarm.manifest)
    assert (shown["id"], shown["size"], shown["generations"]) == (
        swarm.manifest.id,
        "1.45 kB (1,447 bytes)",
        "3 of 4 blocks",
    )
    assert "signer" not in shown
    signed = swarm.manifest.sign(bytes(32))
    assert facts(signed)["signer"] == signed.signer
    packets = swarm.encoder().packets(0, 2)
    assert facts(packets) == {"count": "2", "size": f"{len(bytes(packets))} B", "mean size": f"{len(packets[0])} B"}
    assert facts(hw.Packets()) == {"count": "0", "size": "0 B"}


@pytest.mark.parametrize("kind", [hw.Recoder, hw.Decoder])
def test_receivers_show_their_ranks(swarm, kind):
    receiver = kind(swarm.manifest)
    receiver.add(swarm.encoder().packets(range(1, 3), 2))
    assert repr(receiver) == f"<{kind.__name__} of {swarm.manifest.id[:12]}: rank 4 of 10>"
    assert facts(receiver)["full generations"] == "1 of 3"
    assert gauges(receiver._repr_html_()) == ["generation 0: 0 of 4", "generation 1: 2 of 4", "generation 2: 2 of 2"]
    assert facts(kind(hw.publish(b"")))["rank"] == "0 of 0"


def test_many_generations_share_gauges():
    shown = gauges(_display.html_gauges([1] * 1001, [2] * 1001))
    assert (len(shown), shown[0], shown[-1]) == (
        91,
        "generations 0 to 10: 11 of 22",
        "generations 990 to 1000: 11 of 22",
    )


def test_text_stays_text():
    assert "<b>" not in _display.html_summary("<b>", {"<b>": "<b>"})


def test_progress_counts_packets_batch_by_batch(swarm, monkeypatch):
    honest = swarm.encoder(seed=1).packets(0, 4)
    packets = honest + [swarm.forge(honest[0])]  # noqa: RUF005
    monkeypatch.setattr(_coding, "BATCH_BYTES", 2 * len(honest[0]))
    told = []
    assert hw.verify(swarm.manifest, packets, progress=told.append) == [hw.Verdict.ACCEPTED] * 4 + [hw.Verdict.POLLUTED]
    assert all(hw.Decoder(swarm.manifest).add(iter(honest), progress=told.append))
    assert hw.Recoder(swarm.manifest).offer(honest, progress=told.append) == {hw.Verdict.ACCEPTED: 4}
    assert told == [2, 4, 5, 2, 4, 2, 4]


def test_true_draws_a_bar_and_false_none(swarm, capsys):
    hw.publish(content_of(2000), group=small_group(), symbols=5, progress=True)
    hw.verify(swarm.manifest, swarm.encoder().packets(), progress=True)
    assert re.search(r"publish: 100%.*2.00k/2.00k.*verify: 100%.*10/10", capsys.readouterr().err, re.DOTALL)
    hw.verify(swarm.manifest, swarm.encoder().packets(), progress=False)
    hw.publish(b"", progress=False)
    assert capsys.readouterr().err == ""


def test_progress_errors_name_their_cause(monkeypatch):
    with pytest.raises(hw.InputError, match="progress must be True, False or a function"):
        hw.publish(b"", progress="yes")
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(ImportError, match=r"hashweave\[notebook\]"):
        hw.publish(b"", progress=True)
