"""Whose pay the others' is set against."""

from fairlib.errors import quoted
from fairlib.study.dataset import Dataset
from fairlib.table.labels import find_name, fold

_MEN = {"m", "male", "man", "men", "males", "homme", "masculin", "hombre", "masculino", "mann", "männlich", "maschio"}
_WOMEN = {"f", "female", "woman", "women", "females", "w", "femme", "féminin", "mujer", "femenino", "frau", "weiblich"}
_YES, _NO = {"1", "yes", "true"}, {"0", "no", "false"}


def chosen_reference(data: Dataset, attribute: str) -> str | None:
    """The group that the user named, spelled as the table does."""
    wanted = {fold(name): group for name, group in data.settings.reference.items()}.get(fold(attribute))
    return wanted and find_name(wanted, list(data.headcounts(attribute)), "compared group", quoted(attribute))


def pay_reference(data: Dataset, attribute: str) -> str | None:
    """The user's choice; else men, where a group is recognisably that; else the usual one."""
    return chosen_reference(data, attribute) or _men(data, attribute) or data.usual_reference(attribute)


def _men(data: Dataset, attribute: str) -> str | None:
    groups = {fold(group): group for group in data.headcounts(attribute)}
    if fold(attribute) in _MEN | _WOMEN:  # a flag, such as a column "female" of 0 and 1
        wanted = _YES if fold(attribute) in _MEN else _NO
    else:  # "M" alone may mean married or Muslim
        wanted = _MEN if _WOMEN & groups.keys() else _MEN - {"m"}
    return next((group for key, group in groups.items() if key in wanted), None)
