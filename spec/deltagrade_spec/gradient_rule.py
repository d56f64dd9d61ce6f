"""A whole rule from one formula: sympy differentiates the loss, and the laws follow."""

from collections.abc import Mapping, Sequence
from typing import Any

from deltagrade_spec.gradient_curves import Curves, Formula
from deltagrade_spec.gradient_laws import Problems, declare_laws
from deltagrade_spec.gradient_mistakes import declare_mistakes, declare_variants
from deltagrade_spec.gradient_unit import GradientUnit
from deltagrade_spec.joined_rules import joined_rule
from deltagrade_spec.rules import Rule

STRENGTHS = (0.5, 0.1, 1.0, 2.0, 0.25, 0.3, 0.01, 1.5, 0.0)
CONVENTIONS = {"batch": ("sum", "mean"), "update": ("batch", "online"), "start": ("given", "zero")}
PENALTY_CONVENTIONS = {"penalised": ("weights", "all"), "strength": ("whole", "per-row")}


def rule_from_loss(
    name: str,
    loss: Formula | Mapping[str, Formula],
    *,
    output: Formula | Mapping[str, Formula] | None = None,
    targets: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
    outputs: int | Sequence[int] | Mapping[str, int | Sequence[int]] | None = None,
    penalty: Formula | Mapping[str, Formula] | None = None,
    strengths: Sequence[float] | Mapping[str, Sequence[float]] | None = None,
) -> Rule:
    """The laws, usual mistakes and fair variants of a unit, or a layer of them, that descends `loss`.

    `loss(a, t)` is one row's loss in sympy, from its net input and its target. `output(a)` is the activation,
    and `targets` are the values that a target can have: 0 and 1 by default.

    `outputs` are the sizes that a layer may have. `a` and `t` are then lists, and `t` is one-hot by default.
    `penalty(w)` is what one weight adds to the loss, times a strength `lam` that is one of `strengths`.

    `loss` may be a dict of losses by name. Any option may then be a dict too, for the losses that it names.
    """
    options = {
        "output": output,
        "targets": targets,
        "outputs": outputs,
        "penalty": penalty,
        "strengths": strengths,
    }
    for option, value in options.items():
        for key in value if isinstance(value, Mapping) else ():
            if not (isinstance(loss, Mapping) and key in loss):
                raise ValueError(f"`{option}` names {key!r}, which is not the name of a loss.")
    if not isinstance(loss, Mapping):
        return _rule_of_one_loss(name, loss, **_options_of(name, options))
    parts = {key: _rule_of_one_loss(key, each, **_options_of(key, options)) for key, each in loss.items()}
    return joined_rule(name, parts)


def _options_of(loss: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given for this loss."""
    own = {key: value.get(loss) if isinstance(value, Mapping) else value for key, value in options.items()}
    return {key: value for key, value in own.items() if value is not None}


def _rule_of_one_loss(
    name: str,
    loss: Formula,
    output: Formula = lambda a: a,
    targets: Sequence[float] | None = None,
    outputs: int | Sequence[int] = 1,
    penalty: Formula | None = None,
    strengths: Sequence[float] = STRENGTHS,
) -> Rule:
    sizes = () if outputs == 1 else (outputs,) if isinstance(outputs, int) else tuple(outputs)
    if any(size < 2 for size in sizes):
        raise ValueError("`outputs` is 1 for one unit, or else the sizes of a layer, each at least 2.")
    if targets is None:
        targets = () if sizes else (0, 1)
    elif len(set(targets)) < 2:
        raise ValueError("`targets` needs at least two different values.")
    if penalty and not (any(strengths) and min(strengths) >= 0):
        raise ValueError("`strengths` needs a value above zero, and none below.")
    curves = Curves(loss, output, penalty, sizes)
    unit = type("GradientUnit", (GradientUnit,), {"curves": curves})
    rule = Rule(name, unit, {**CONVENTIONS, **PENALTY_CONVENTIONS} if penalty else {**CONVENTIONS})
    problems = Problems(sizes, tuple(map(float, targets)), tuple(map(float, strengths)) if penalty else ())
    declare_laws(rule, unit, problems)
    declare_mistakes(rule, curves, (min(targets, default=0), max(targets, default=1)))
    declare_variants(rule, curves)
    return rule
