"""What import-linter cannot see."""

from nolibm._math.functions import FAMILIES


def test_every_family_explains_its_method():
    for folder, family in FAMILIES.items():
        title = (folder / "README.md").read_text(encoding="utf-8").partition("\n")[0].replace(",", " ").split()
        assert {function.name for function in family.functions} <= set(title)
