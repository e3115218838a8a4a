"""Does this data, or this model, treat groups of people differently, why, and what would it cost to fix?

Names are imported on first use, so that `import fairlib` loads neither pandas, torch nor Streamlit.
A new name also goes in __init__.pyi, where editors find it.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_PUBLIC = {
    "errors": ["InputError"],
    "study.settings": ["Settings"],
    "io.files": ["read_table"],
    "study.loading": ["load"],
    "study.dataset": ["Dataset"],
    "study.examples": ["load_example"],
    "stats.arrays": [
        "mi", "nmi", "nmi_multi", "dependency_multi", "total_correlation", "dual_total_correlation",
        "pearsonr", "pearsonr_abs", "rdc",
    ],
    "analysis.groups": ["group_rates", "confusion_counts"],
    "analysis.gaps": ["group_gaps"],
    "analysis.adjusted": ["adjusted_gaps", "explain_gap"],
    "analysis.raises": ["pay_raises"],
    "analysis.pay": ["pay_gaps", "pay_quartiles"],
    "analysis.impact": ["impact_ratios"],
    "analysis.scores": ["score_auc", "score_bands"],
    "analysis.models": ["compare_models"],
    "analysis.thresholds": ["threshold_curve"],
    "analysis.dependence": ["dependence_matrix"],
    "analysis.joint": ["joint_dependence"],
    "analysis.proxies": ["find_proxies"],
    "analysis.recovery": ["proxy_recovery"],
    "analysis.subgroups": ["find_subgroups"],
    "analysis.reweigh": ["reweigh"],
    "training.fixes": ["compare_fixes"],
    "training.classifier": ["FairLossClassifier"],
    "training.loss": ["FairLoss"],
    "training.fit": ["train"],
    "training.sweep": ["Sweep"],
    "training.storage": ["load_sweep"],
    "topics.topic": ["sections"],
    "topics.findings": ["main_findings"],
    "topics.report": ["write_report"],
}  # fmt: skip
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'fairlib' has no attribute {name!r}")
    return getattr(import_module(f"fairlib.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
