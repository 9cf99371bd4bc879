"""`bench.schemes`, on tiny rows."""

import json
from dataclasses import replace

import pytest

import hashweave as hw
import wire
from hashweave import bench
from hashweave.bench import SCHEME_CASES as CASES
from hashweave.bench import SchemeCase as Case
from hashweave.bench._scheme_cases import KANG_GROUPS
from support import SCHEMES, run_python

KFM = Case("kfm", "ristretto255", blocks=3, symbols=4)
BFKW = Case("bfkw", blocks=2, symbols=2, symbol_bytes=31)
KANG = next(case for case in CASES if case.paper == "Kang")
LEE = next(case for case in CASES if (case.paper, case.scheme) == ("Lee", "hn"))


def run(cases, seconds=0, **options):
    return bench.schemes(cases, seconds=seconds, **options)


def test_every_scheme_has_a_safe_row_and_every_figure_of_the_papers_has_one():
    assert {case.scheme for case in CASES if not case.weak} == set(SCHEMES)
    lee = [(case.scheme, case.blocks, case.symbols, case.symbol_bytes) for case in CASES if case.paper == "Lee"]
    assert lee == [("nsig", 8, 4, 320), ("nsig", 16, 4, 320), ("hn", 8, 1, 1280), ("hn", 16, 1, 1280)]
    kang = [(case.setting, case.symbols) for case in CASES if case.paper == "Kang"]
    assert kang == [("1024/160", 54), ("1024/160", 863), ("1024/160", 13798), ("1024/513", 65536)]


def test_kang_groups_are_what_their_names_say():
    for name, primes in KANG_GROUPS.items():
        group = hw.Group.modp(*primes, allow_weak=True)
        assert f"{group.modulus.bit_length()}/{group.order.bit_length()}" == name


def test_table_and_json_hold_one_report():
    report = run([KFM, BFKW, replace(KANG, blocks=2), LEE])
    lines = [line.split() for line in str(report).splitlines()]
    rows = json.loads(report.to_json())["results"]
    assert [row["scheme"] for row in rows] == ["kfm", "bfkw", "kang", "hn"]

    for row in rows:
        [cells] = [line for line in lines if line[:1] == [row["scheme"]]]
        numbers = [float(cell.replace(",", "")) for cell in cells[-10:]]
        assert numbers[:4] == [row["bytes"][n] for n in ("public_key", "manifest", "source_packet", "relayed_packet")]
        times = [row["times"][name] for name in ("keygen", "first", "publish", "combine", "verify", "batch")]
        assert numbers[4:] == pytest.approx([time["median_seconds"] * 1e3 for time in times], rel=0.01)
        assert all(0 < time["min_seconds"] <= time["median_seconds"] <= time["max_seconds"] for time in times)

    assert [row["bytes"]["public_key"] for row in rows[:3]] == [0, 96, 54 * 128]
    assert rows[1]["bytes"]["source_packet"] == wire.HEADER_BYTES + 8 + 48 + 2 * 32
    assert [line for line in lines if line[1:3] == ["et", "al."]] == [
        ["Kang", "et", "al.", "31"],
        ["Lee", "et", "al.", "0.16", "17.44"],
    ]


def test_first_publish_is_one_run_apart_from_the_repeated_ones():
    [row] = run([KFM]).data["results"]
    assert (row["times"]["first"]["runs"], row["times"]["publish"]["runs"]) == (1, 3)


def test_each_line_is_echoed_before_the_next_case_begins():
    events = []
    report = run([LEE, KFM], echo=events.append, progress=lambda share, step: events.append((share, step)))
    assert [event for event in events if isinstance(event, str)] == str(report).splitlines()
    second = events.index((0.5, "hn, 512-bit N"))
    assert events[0] == (0, "kfm, ristretto255")
    assert events[second - 1].startswith("kfm ")


def test_plot_compares_rows_of_one_shape():
    report = run([KFM, replace(KFM, scheme="kang"), replace(KFM, blocks=2)])
    panels = {panel.get_title(): panel for panel in report.plot().axes}
    sizes = panels["A receiver's manifest, bytes"].collections[0].get_offsets()[:, 0]
    assert sizes.tolist() == [row["bytes"]["manifest"] for row in report.data["results"][:2]]


def test_command_prints_the_table_once_and_writes_the_json(tmp_path):
    code = f"""
import functools, sys
from hashweave import bench
from hashweave._cli import main
from hashweave.bench import SchemeCase
bench.schemes = functools.partial(bench.schemes, [{KFM!r}])
sys.exit(main())
"""
    text = run_python(code, "bench", "--schemes", "--seconds", "0", "--json", tmp_path / "out").decode()
    assert (text.count("3 x 124 B"), text.count("keygen makes")) == (1, 1)
    assert [row["scheme"] for row in json.loads((tmp_path / "out").read_text())["results"]] == ["kfm"]


@pytest.mark.parametrize(
    ("verdict", "cause"), [(hw.Verdict.ACCEPTED, "forged packet"), (hw.Verdict.POLLUTED, "'first' gave a wrong result")]
)
def test_wrong_verdicts_give_no_report(verdict, cause, monkeypatch):
    monkeypatch.setattr(hw, "verify", lambda _, packets, device: [verdict] * len(packets))
    with pytest.raises(RuntimeError, match=f"kfm in ristretto255: .*{cause}"):
        run([KFM])


def test_wrong_file_gives_no_report(monkeypatch):
    monkeypatch.setattr(hw.Decoder, "read", lambda _: b"")
    with pytest.raises(RuntimeError, match="did not decode"):
        run([KFM])


def test_only_missing_packages_excuse_a_row():
    with pytest.raises(hw.WeakGroupError):
        run([replace(LEE, weak=False)])
    with pytest.raises(hw.InputError, match="needs a group, or else symbol_bytes"):
        run([Case("kfm")])


def test_missing_extra_gives_a_row_that_says_what_to_install():
    code = f"""
import sys
sys.modules["pyblst"] = None
from hashweave.bench import SchemeCase, schemes
print(schemes([{BFKW!r}, {KFM!r}], seconds=0))
"""
    rows = {line.partition(" ")[0]: line for line in run_python(code).decode().splitlines()}
    assert rows["bfkw"].endswith("pip install 'hashweave[bfkw]'")
    assert "3 x 124 B" in rows["kfm"]
