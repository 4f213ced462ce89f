import re
import runpy
import sys
import tarfile
from pathlib import Path

from tiny_reid import tiny_config, write_market

BENCHMARKS = Path(__file__).parents[2] / "tools/benchmarks"


def test_it_trains_on_none_of_the_people_that_it_tests(tmp_path, monkeypatch, capsys):
    crops = sorted(write_market(tmp_path / "market", people=4).rglob("*.jpg"))
    for name in ("market1501", "ilids_vid"):
        (tmp_path / name).mkdir()
        with tarfile.open(tmp_path / name / "crops.tar.xz", "w:xz") as archive:
            for path in crops:
                archive.add(path, path.name)
        rows = [f"{path.name},{path.name[:4]},{path.name[6]}\n" for path in crops]
        (tmp_path / name / "labels.csv").write_text("".join(["file,id,camera\n", *rows]))
    (tmp_path / "market1501/sentences.csv").write_text("id,text\n2,a man\n5,a man\n8,a man\n")
    tiny_config("elsewhere", "elsewhere").dump(tmp_path / "tiny.py")

    monkeypatch.syspath_prepend(BENCHMARKS)
    arguments = ["", tmp_path, tmp_path / "work", "--config", tmp_path / "tiny.py"]
    monkeypatch.setattr(sys, "argv", list(map(str, arguments)))
    runpy.run_path(str(BENCHMARKS / "reid_training.py"), run_name="__main__")
    trained_on = {int(path.name[:4]) for path in tmp_path.glob("work/crops/*/*.png")}
    assert trained_on == {1, 3, 4, 6, 7}
    figures = re.findall(r"rank 1 ([\d.]+)%", capsys.readouterr().out)
    assert len(figures) == 4 and float(figures[0]) > 100 / 3
