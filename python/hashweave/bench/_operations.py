"""Every operation, beside the best of other libraries."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from hashweave._display import plural, size_text
from hashweave.bench import _jobs, _measuring, _peers
from hashweave.bench._measuring import DEFAULTS
from hashweave.bench._report import Report, Row, Table, figure_text, milliseconds_text, spread_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from hashweave.bench._figure import Plot

_OTHER_GROUPS = "modp1024", "modp2048", "modp3072"
_FILE_OPERATIONS = "verify", "receive"
_WITH_TABLES = "hash", "fixed-base"
_JOBS_END = 0.2  # their share of the progress


def _label(row: Row) -> str:
    return f"hash {row['group']}" if row["operation"] == "hash" else str(row["operation"])


def _rate(row: Row) -> float:
    """Numbers are counted, and everything else is weighed."""
    return float(row["count"] / row["median_seconds"] if row["unit"] == "numbers" else row["bytes_per_second"])


def _rate_text(rate: float, unit: str) -> str:
    return f"{figure_text(rate) if unit == 'numbers' else size_text(rate)}/s"


def _cells(row: Row, who: str) -> dict[str, str]:
    unit = row["unit"] if row["count"] > 1 else row["unit"].replace("matrices", "matrix").removesuffix("s")
    return {
        "operation": _label(row),
        who: row[who],
        "in a run": f"{row['count']:,} {unit}",
        "median": milliseconds_text(row["median_seconds"]),
        "on card": milliseconds_text(row.get("card_seconds")),
        "spread": spread_text(row),
        "table": f"{row['setup_seconds']:.2f} s" if row["operation"] in _WITH_TABLES else "",
        "rate": _rate_text(_rate(row), row["unit"]),
    }


class OperationsReport(Report):
    def _setting(self) -> str:
        shape = f"{plural(self.data['blocks'], 'block')} of {plural(self.data['symbols'], 'symbol')}"
        return f"Generations of {shape} in {self.data['group']}; numbers of {self.data['bits']} bits"

    def _comparisons(self, row: Row) -> dict[str, str]:
        sha256 = f"SHA-256: {size_text(self.data['sha256_bytes_per_second'])}/s"
        return {
            "x reference": figure_text(row.get("times_reference")),
            "x best peer": _peers.ratio_text(row),
            "beside": sha256 if row["operation"] in _FILE_OPERATIONS else "",
        }

    def _tables(self) -> list[Table]:
        ours = [_cells(row, "device") | self._comparisons(row) for row in self.data["results"]]
        theirs = [_cells(row, "peer") for row in self.data["peers"]]
        return [
            _jobs.jobs_table(self.data, self.data["jobs"]),
            Table(self._setting(), ours, names=2),
            Table(f"Peers, on {plural(self.data['threads'], 'thread')}", theirs, names=2),
        ]

    def _notes(self) -> list[str]:
        rows = self.data["results"]
        notes = ["Rates count the payload made or hashed. Spread is the slowest run less the fastest, over the median."]
        if self.data["jobs"]:
            notes += _jobs.notes(self.data["jobs"])
        if self.data["skipped"]:
            notes.append(f"Left out, for want of a single GPU: {', '.join(self.data['skipped'])}.")
        if any(row["operation"] in _WITH_TABLES for row in rows):
            notes.append("The time to build a table is not in the median.")
        if any("card_seconds" in row for row in rows):
            notes.append("Medians and rates are by the wall clock, and 'on card' by CUDA events.")
        if any(row["operation"] in _FILE_OPERATIONS for row in rows):
            notes.append("SHA-256, which bounds files, is timed on one thread.")
        if any(row["operation"] == "receive" and "best_peer" in row for row in rows):
            notes.append("The peer of receive is decode, which verifies nothing.")
        if any(row["operation"] == "hash-p256" for row in self.data["peers"]):
            notes.append("The peer of the hash in ristretto255 is hash-p256: a multi-exponentiation with no table.")
        return [*notes, *self.data["missing_peers"]]

    def _draw_rates(self, panel: Axes, rows: list[Row], scale: float) -> None:
        places = {label: place for place, label in enumerate(dict.fromkeys(map(_label, rows)))}
        for number, device in enumerate(device["name"] for device in self.data["devices"]):
            own = [row for row in rows if row["device"] == device]
            points = [(_rate(row) / scale, places[_label(row)]) for row in own]
            panel.scatter([x for x, _ in points], [y for _, y in points], c=f"C{number}", label=device, zorder=3)
            if device == "reference":
                continue  # its ratios would cover those of the others
            for row, point in zip(own, points, strict=True):
                ratio = figure_text(row.get("times_best_peer"), "x")
                right = max(point[0], point[0] / row.get("times_best_peer", 1)), point[1]
                panel.annotate(ratio, right, (7, 0), textcoords="offset points", va="center", color=f"C{number}")
        for name, marker in zip(dict.fromkeys(row["peer"] for row in self.data["peers"]), "s^Dv", strict=False):
            rates = {(r["operation"], r["group"]): _rate(r) / scale for r in self.data["peers"] if r["peer"] == name}
            found = {places[_label(r)]: rates[key] for r in rows if (key := _peers.counterpart(r)) in rates}
            if found:
                style: dict[str, Any] = {"marker": marker, "facecolors": "none", "edgecolors": "0.3"}
                panel.scatter(list(found.values()), list(found), label=name, **style)
        panel.set(xscale="log", ylim=(len(places) - 0.5, -0.5), xmargin=0.12)
        panel.set_yticks(range(len(places)), list(places))
        panel.legend(loc="upper center", bbox_to_anchor=(0.5, -0.06), ncols=3, frameon=False, fontsize="small")

    def _draw(self, plot: Plot) -> None:
        rows = self.data["results"]
        kinds = [
            ("Payload, MB/s", [row for row in rows if row["unit"] != "numbers"], 1e6),
            ("Numbers a second", [row for row in rows if row["unit"] == "numbers"], 1),
        ]
        kinds = [kind for kind in kinds if kind[1]]
        height = 2.2 + 0.25 * max(len(set(map(_label, chosen))) for _, chosen, _ in kinds)
        panels = plot.panels(len(kinds), across=2, inches=(12 / len(kinds), height))
        for panel, (title, chosen, scale) in zip(panels, kinds, strict=True):
            self._draw_rates(panel, chosen, scale)
            panel.set_title(title, fontsize="medium")
        plot.suptitle(self._setting() + (". Labels give the ratio to the best peer" if self.data["peers"] else ""))


def _hashes_again(data: dict[str, Any], options: dict[str, Any], models: list[Row]) -> list[Row]:
    """With the models' counts: a slower group, left to choose, would settle for calls too small to fill the lanes."""
    rows = []
    for model in models:
        same = {"devices": [model["device"]], "count": model["count"], "reference": False}
        rows += _measuring.measure(data, **options | same, operations=["hash"])
        if options["reference"]:
            rows[-1]["times_reference"] = rows[-1]["bytes_per_second"] / rows[0]["bytes_per_second"]
    return rows


def run(
    operations: str | Iterable[str] = (),
    *,
    device: str | None = None,
    group: str | None = None,
    blocks: int = DEFAULTS.blocks,
    symbols: int = DEFAULTS.symbols,
    bits: int = DEFAULTS.bits,
    count: int = 0,
    table_blocks: int = DEFAULTS.table_blocks,
    seconds: float = 0.2,
    peers: bool = True,
    reference: bool = False,
    progress: _measuring.Progress = None,
) -> Report:
    """Times the named operations, on `device` or else on the default one and the CPU.

    If none is named, it times the whole `jobs` first, and then the usual operations.

    Without a `group`, the hash is timed in every named one. `bits` is the size of the operations on numbers. `count`
    fixes the generations, blocks or numbers in a call, and tables are sized for `table_blocks` results. `peers` adds
    the other libraries that are installed, and `reference` the textbook methods on GMP.
    """
    names = _measuring.operation_names(operations)
    options = _measuring.checked_options(
        group, bits, seconds, blocks=blocks, symbols=symbols, count=count, table_blocks=table_blocks
    )
    data = _measuring.new_data(**options, peers=[], missing_peers=[])
    options |= {"devices": _measuring.chosen_devices(device), "reference": bool(reference)}
    ours_end = 0.5 if peers else 1  # the share of the progress
    job_devices = [] if names else _jobs.devices_for_jobs(device, reference=bool(reference))
    with _measuring.telling(progress) as tell:
        start = _JOBS_END if job_devices else 0
        data["jobs"] = _jobs.measure_jobs(job_devices, options, tell, start)

        def tell_of_ours(done: int, total: int) -> None:
            tell(start + (0.8 * ours_end - start) * done / total, "hashweave")

        rows = _measuring.measure(data, **options, operations=names, progress=tell_of_ours)
        hashes = [place for place, row in enumerate(rows) if row["operation"] == "hash"]
        if group is None and hashes:
            rows[hashes[-1] + 1 : hashes[-1] + 1] = [
                row
                for other in _measuring.announced(_OTHER_GROUPS, tell, 0.8 * ours_end, ours_end)
                for row in _hashes_again(data, options | {"group": other}, [rows[place] for place in hashes])
            ]
        skipped = [name for name in names if all(row["operation"] != name for row in rows)]
        data |= {"results": rows, "skipped": skipped, "sha256_bytes_per_second": _jobs.sha256_rate()}
        if peers:
            _peers.add_peers(data, [*data["jobs"], *rows], tell, ours_end)
    return OperationsReport(data)
