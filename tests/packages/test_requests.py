import pytest
from packages.written import command


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("all --to wasm", "no package for 'wasm'"),
        ("sin --to rust", "always has every function"),
        ("all float32 --to js", "always has every function"),
        ("all --to js --prefix my", "prefix does not apply"),
        ("all --to rust --ops standard", "--ops does not apply"),
        ("all --to rust --atol 0", "--atol does not apply"),
        ("all --to js -o math.js", "--output does not apply"),
        ("all --to js --ulp 0.1", "ulp"),
    ],
)
def test_a_wrong_request_writes_nothing(words, message, tmp_path, capsys):
    assert command(*words.split(), "--package", tmp_path / "new") == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_folder_of_someone_elses_and_a_file_are_refused(tmp_path, capsys):
    (mine := tmp_path / "package.json").write_text("mine")
    for place, message in ((tmp_path, "nolibm did not write"), (mine, "cannot write")):
        assert command("all", "--to", "js", "--package", place) == 2
        assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"
