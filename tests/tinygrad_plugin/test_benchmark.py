import subprocess
import sys
from pathlib import Path


def test_the_benchmark_prints_its_table():
    script = Path(__file__).parents[2] / "benchmarks" / "tinygrad_kernels.py"
    command = [sys.executable, script, "exp2", "--rows", "1", "--rounds", "1"]
    rows = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[1:]
    assert [row.split(",")[:2] for row in rows] == [["exp2", "float32"], ["exp2", "float64"]]
    assert all(float(figure) > 0 for row in rows for figure in row.split(",")[2:])
