"""The learning rules that can be inspected. The rest of the package knows them only by these traits."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class RuleTraits:
    """How to recognise a rule, which of its laws to judge a step by, and what kind of step it takes."""

    name: str
    title: str
    name_pattern: str
    """Matches the names of functions and classes that claim to be this rule."""
    role: str
    step_laws: tuple[str, ...]
    hidden_start_law: str = "each-epoch-follows-the-rule"
    """The law for a trainer that chooses its own first weights."""
    conventions: tuple[str, ...] = ()
    """Those that a printed binding sets, besides `bias`."""
    mistaken_for: dict[str, str] = field(default_factory=dict)
    """What its catalogue of mistakes calls the use of another rule."""
    feedback: bool = True
    """Whether a step depends on the weights. If not, one pass is all of training."""
    gradient: bool = False
    """Whether a step is in proportion to the error of the net input."""
    thresholded: bool = False
    """Whether one unit's side of a threshold decides if a row teaches."""
    layered: bool = False
    """Whether it has several units under a gate."""


_ADALINE = RuleTraits(
    name="adaline",
    title="an Adaline",
    name_pattern=r"(?<!m)ada|delta|lms|widrow",
    role="delta_step",
    step_laws=("delta-rule-is-gradient", "learns-from-correct-rows"),
    conventions=("labels", "step", "batch", "update"),
    mistaken_for={"perceptron": "thresholded-error", "hebb": "hebbian-step"},
    gradient=True,
)
_PERCEPTRON = RuleTraits(
    name="perceptron",
    title="a perceptron",
    name_pattern=r"(?<!layer)(?<!layer_)per[cs]ep",
    role="perceptron_step",
    step_laws=("mistake-adds-the-row", "correct-row-changes-nothing"),
    conventions=("labels", "step", "update"),
    mistaken_for={"adaline": "linear-error", "hebb": "learns-when-right"},
    thresholded=True,
)
_HEBB = RuleTraits(
    name="hebb",
    title="Hebb's rule",
    name_pattern="heb",
    role="hebb_step",
    step_laws=("step-adds-input-times-target",),
    hidden_start_law="targets-alone-steer-one-pass",
    mistaken_for={"adaline": "linear-error", "perceptron": "learns-from-mistakes-only"},
    feedback=False,
)
_MADALINE = RuleTraits(
    name="madaline",
    title="a Madaline",
    name_pattern="mada|mri",
    role="mri_step",
    step_laws=("mri-flips-least-confident", "mri-chooses-among-wrong-voters", "mri-rests-when-right"),
    layered=True,
)
RULES = {rule.name: rule for rule in (_ADALINE, _PERCEPTRON, _HEBB, _MADALINE)}
OTHER_NAME_PATTERN = "mlp|multi|backprop|logist|svm|kohonen"
"""Matches names that claim to be a rule which cannot be inspected."""
