# What editors and type checkers see. At run time, __init__.py imports the same names on first use.

from fairlib.analysis.adjusted import adjusted_gaps as adjusted_gaps
from fairlib.analysis.adjusted import explain_gap as explain_gap
from fairlib.analysis.dependence import dependence_matrix as dependence_matrix
from fairlib.analysis.gaps import group_gaps as group_gaps
from fairlib.analysis.groups import confusion_counts as confusion_counts
from fairlib.analysis.groups import group_rates as group_rates
from fairlib.analysis.impact import impact_ratios as impact_ratios
from fairlib.analysis.joint import joint_dependence as joint_dependence
from fairlib.analysis.models import compare_models as compare_models
from fairlib.analysis.pay import pay_gaps as pay_gaps
from fairlib.analysis.pay import pay_quartiles as pay_quartiles
from fairlib.analysis.proxies import find_proxies as find_proxies
from fairlib.analysis.raises import pay_raises as pay_raises
from fairlib.analysis.recovery import proxy_recovery as proxy_recovery
from fairlib.analysis.reweigh import reweigh as reweigh
from fairlib.analysis.scores import score_auc as score_auc
from fairlib.analysis.scores import score_bands as score_bands
from fairlib.analysis.subgroups import find_subgroups as find_subgroups
from fairlib.analysis.thresholds import threshold_curve as threshold_curve
from fairlib.errors import InputError as InputError
from fairlib.io.files import read_table as read_table
from fairlib.stats.arrays import dependency_multi as dependency_multi
from fairlib.stats.arrays import dual_total_correlation as dual_total_correlation
from fairlib.stats.arrays import mi as mi
from fairlib.stats.arrays import nmi as nmi
from fairlib.stats.arrays import nmi_multi as nmi_multi
from fairlib.stats.arrays import pearsonr as pearsonr
from fairlib.stats.arrays import pearsonr_abs as pearsonr_abs
from fairlib.stats.arrays import rdc as rdc
from fairlib.stats.arrays import total_correlation as total_correlation
from fairlib.study.dataset import Dataset as Dataset
from fairlib.study.examples import load_example as load_example
from fairlib.study.loading import load as load
from fairlib.study.settings import Settings as Settings
from fairlib.topics.findings import main_findings as main_findings
from fairlib.topics.report import write_report as write_report
from fairlib.topics.topic import sections as sections
from fairlib.training.classifier import FairLossClassifier as FairLossClassifier
from fairlib.training.fit import train as train
from fairlib.training.fixes import compare_fixes as compare_fixes
from fairlib.training.loss import FairLoss as FairLoss
from fairlib.training.storage import load_sweep as load_sweep
from fairlib.training.sweep import Sweep as Sweep

__version__: str
