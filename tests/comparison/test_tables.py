import csv
import io
import re

import numpy as np
import pytest

from mmcrmot.comparison.bootstrap import interval, mean_of, paired_interval
from mmcrmot.comparison.rows import Row
from mmcrmot.comparison.tables import Table


def table_of(*labels, scene="0005", hardware=("cpu",)):
    figures = {"CVRIDF1": 12.345, "descriptions": 1}
    rows = [Row(label, scene, None, True, frozenset(hardware), figures) for label in labels]
    return Table(rows, scene, "paper", 0)


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@SUM(A1)", "\t=1"])
def test_a_spreadsheet_reads_no_formula(name):
    (row,) = csv.DictReader(io.StringIO(table_of(name, scene=name).csv()))
    assert row["method"] == row["scene"] == row["test_set"] == "'" + name.replace("\t", " ")
    assert (row["CVRIDF1"], row["CVRMA"]) == ("12.345", "")


def test_markdown_keeps_its_columns_and_shows_no_markup():
    lines = table_of("a|b\n<i>*c*</i> [d](e)\\").markdown().splitlines()
    cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", lines[2])[1:-1]]
    assert cells == [r"a\|b \<i\>\*c\*\</i\> \[d\](e)\\", "0005", "yes", "12.3", "1"]


def test_latex_runs_no_command_of_a_name():
    lines = table_of(r"[a] \input{b} 5% & c_d", scene="e\n\\f").latex().splitlines()
    assert lines[0].startswith("% ") and lines[1] == r"\begin{tabular}{lllrr}"
    assert lines[5] == (
        r"{[}a{]} \textbackslash{}input\{b\} 5\% \& c\_d & e \textbackslash{}f & yes & 12.3 & 1 \\"
    )


def test_the_terminal_gets_no_control_codes():
    assert "\x1b" not in table_of("\x1b[2J", scene="\x1b[2J").terminal()


def test_speeds_from_different_hardware_are_flagged():
    assert "not comparable" in table_of("a", hardware=("cpu", "a GPU")).terminal()
    assert "not comparable" not in table_of("a").terminal()


def test_the_interval_is_seeded_and_agrees_with_the_standard_error():
    values = np.random.default_rng(1).uniform(0, 100, 200)
    found, again, other = (interval(mean_of(values), 200, seed) for seed in (0, 0, 1))
    assert found == again != other
    margin = 1.96 * values.std() / np.sqrt(len(values))
    assert found == pytest.approx((values.mean() - margin, values.mean() + margin), abs=0.2)


def test_pairing_shows_a_small_gain_that_separate_intervals_hide():
    rng = np.random.default_rng(1)
    baseline, gains = rng.uniform(0, 90, 200), rng.normal(1, 1, 200)
    before, after = mean_of(baseline), mean_of(baseline + gains)
    assert interval(after, 200, 0)[0] < interval(before, 200, 0)[1]
    margin = 1.96 * gains.std() / np.sqrt(200)
    expected = gains.mean() - margin, gains.mean() + margin
    assert paired_interval(after, before, 200, 0) == pytest.approx(expected, abs=0.01)
