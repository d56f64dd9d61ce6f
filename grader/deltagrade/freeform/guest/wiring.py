"""Which numbers of a loop's body are the weights, the inputs, the target and the rate."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from deltagrade.freeform.guest.hints import role_of
from deltagrade.freeform.guest.perturbation import (
    MAX_WEIGHTS,
    STILL,
    TINY,
    Perturbation,
    Trial,
    holds_weights,
)
from deltagrade.freeform.guest.replay import Settings, Slot
from deltagrade.freeform.guest.snapshots import Array, Path, last_name

Labels = tuple[float, float]
BIPOLAR, BINARY = (-1.0, 1.0), (0.0, 1.0)


class Unwired(Exception):
    """The loop's body is not a learning step, or not one that can be driven."""


@dataclass
class Wiring:
    bench: Perturbation
    trial: Trial
    inputs: list[Slot]
    units: list[list[int]]
    """For each unit, the accumulator that goes with each input."""
    target: Slot
    labels: Labels
    own_labels: bool
    aligned: bool = True
    rate: Slot | None = None
    biases: list[int] = field(default_factory=list)
    fixed_bias: Slot | None = None
    bias_sign: int = 1
    constants: tuple[Slot, ...] = ()
    """Settings that steer a bias alone, and so looked like inputs."""

    def settings(self, weights: Array | float, x: Array, t: float) -> Settings:
        return {**self.bench.weights(weights), **dict(zip(self.inputs, x, strict=True)), self.target: t}

    def change(self, weights: Array | float, x: Array, t: float, extra: Settings | None = None) -> Array:
        change = self.bench.change(self.trial.round, self.settings(weights, x, t) | (extra or {}))
        if change is None:
            raise Unwired("it fails on other numbers than its own")
        return change

    @property
    def row(self) -> Array:
        """Inputs with nothing special about them."""
        return 0.4 + 0.5 * (0.618 * np.arange(1, len(self.inputs) + 1) % 1)

    def moving(self) -> list[Trial]:
        """Trials on that row, from weights with nothing special about them either."""
        found = []
        for weights in (self.bench.noise(size) for size in (0.5, 0.5, 1, 1, 2, 2)):
            for t in self.labels:
                change = self.change(weights, self.row, t)
                if np.abs(change[np.ravel(self.units)]).max() > STILL:
                    found.append(Trial(self.trial.round, self.settings(weights, self.row, t), change))
        return found


def wire(bench: Perturbation, *, layered: bool) -> Wiring:
    for path, variable in bench.rounds[0].variables.items() if bench.rounds else ():
        updated = last_name(path) in bench.replay.take.reach.updated and holds_weights(path)
        if updated and variable.values.size > MAX_WEIGHTS and "hist" not in last_name(path):
            raise Unwired(f"it has more than {MAX_WEIGHTS} weights in one variable")
    try:
        return _wire(bench, layered=layered)
    except Unwired:
        # A running loss or count may move in rounds in which no weight does, and mislead the trials.
        weights = list(filter(holds_weights, bench.paths))
        if not layered or weights in ([], bench.paths):
            raise
        return _wire(Perturbation(bench.replay, weights), layered=layered)


def _wire(bench: Perturbation, *, layered: bool, constants: tuple[Slot, ...] = ()) -> Wiring:
    """With `layered`, every unit is wired. Otherwise one stands for all."""
    if len(bench.cells) < 2 or not bench.rounds:
        raise Unwired("no weights build up in it from one round to the next")
    if not (trials := bench.trials()):
        raise Unwired("it does not move weights that are near zero")
    steered = {slot: cells for slot, cells in steering(bench, trials).items() if slot not in constants}
    counts = [len(cells) for cells in steered.values()]
    if not counts:
        raise Unwired("no variable acts in it as an input")
    inputs = [slot for slot, cells in steered.items() if len(cells) == max(counts)]
    units = [list(unit) for unit in zip(*(sorted(steered[slot]) for slot in inputs), strict=True)]
    units = units if layered else _most_like_weights(bench, units)
    wiring = Wiring(bench, trials[0], inputs, units, *find_target(bench, trials[0], inputs, units))
    if found := [slot for slot in inputs if _is_constant(wiring, slot)]:
        return _wire(bench, layered=layered, constants=(*constants, *found))
    wiring.constants = constants
    wiring.rate = _rate(wiring)
    _find_biases(wiring, {cell for cells in steered.values() for cell in cells})
    if len(units) == 1 and (loose := loose_ends(wiring)):
        with suppress(Unwired):
            wiring = _rewire_by_position(wiring, loose)
    if len(wiring.inputs) + bool(wiring.biases) < 2:
        raise Unwired("only one weight of a unit could be paired with an input")
    return wiring


def _is_constant(wiring: Wiring, slot: Slot) -> bool:
    """An input of zero switches its weight off. An offset or a rate of the bias does not."""
    bench, place = wiring.bench, wiring.inputs.index(slot)
    if bench.rounds[0].variables[slot.path].shape or bench.varies(slot):
        return False
    row, weights, units = wiring.row, np.zeros(len(bench.cells)), np.array(wiring.units)
    row[place] = 0.0
    others, steps = np.delete(units, place, axis=1).ravel(), []
    with suppress(Unwired):
        for weight in (7.3, -7.3):
            weights[units[:, place]] = weight
            steps.append([wiring.change(weights, row, t)[others] for t in wiring.labels])
    return len(steps) == 2 and not np.allclose(steps[0], steps[1])


def _rewire_by_position(wiring: Wiring, loose: list[Slot]) -> Wiring:
    """Where inputs steer the wrong weights, the best reading left is that they stand in the same order."""
    bench = wiring.bench
    trials = wiring.moving()[:3]
    weights = sorted(
        {*wiring.units[0], *wiring.biases, *(i for i, c in enumerate(bench.cells) if c in loose)}
    )
    paths = dict.fromkeys(slot.path for slot in (*wiring.inputs, *loose) if slot.path in bench.others)
    inputs = [
        slot
        for path in paths
        for slot in _family(bench, trials, path, wiring.inputs)
        if slot != wiring.target and (slot in wiring.inputs or any(bench.effect(t, slot) for t in trials))
    ]
    varied = all(bench.is_data(slot.path) for slot in inputs)
    named_so = all(holds_weights(bench.cells[i].path) for i in weights)
    whole = len(weights) == sum(cell.path in {bench.cells[i].path for i in weights} for cell in bench.cells)
    if len(weights) - len(inputs) not in (0, 1) or not (varied and named_so and whole):
        raise Unwired
    named = [i for i in weights if role_of(last_name(bench.cells[i].path)) == "bias"]
    biases = (wiring.biases or named or weights)[: len(weights) - len(inputs)]
    unit = [i for i in weights if i not in biases]
    return Wiring(
        *(bench, wiring.trial, inputs, [unit], wiring.target, wiring.labels, wiring.own_labels),
        aligned=False,
        rate=wiring.rate,
        biases=biases,
        bias_sign=wiring.bias_sign,
    )


def loose_ends(wiring: Wiring) -> list[Slot]:
    """The data and the weights that bear on the step, and that the wiring leaves out."""
    bench, trials = wiring.bench, wiring.moving()[:3]
    bound = {*np.ravel(wiring.units).tolist(), *wiring.biases}
    if len(bench.cells) > 60:
        return []  # Inputs beyond those that were tried meet weights of zero, and do no harm.
    spare = [cell for i, cell in enumerate(bench.cells) if i not in bound]
    used = {*wiring.inputs, wiring.target, wiring.rate, wiring.fixed_bias}
    for path in bench.others:
        counts = bench.rounds[0].variables[path].whole and not bench.rounds[0].variables[path].shape
        if not counts or role_of(last_name(path)) == "rows":
            slots = _family(bench, trials, path, [*wiring.inputs, wiring.target])
            spare += [slot for slot in slots if slot not in used and bench.varies(slot)]
    return [slot for slot in spare if any(bench.effect(trial, slot) & bound for trial in trials)]


def _family(bench: Perturbation, trials: list[Trial], path: Path, known: list[Slot]) -> list[Slot]:
    """The way of cutting a variable that holds a known slot, or else that tells the most effects apart."""
    families = bench.families(path)
    if held := [family for family in families if not set(family).isdisjoint(known)]:
        return held[0]
    if not any(bench.effect(trial, Slot(path)) for trial in trials[:2]):
        return []
    if len(families) == 1:
        return families[0]
    first, *later = (Slot(path).of(saved) for saved in bench.rounds[:2])
    if len(bench.rounds[0].variables[path].shape) == 1 and any(not np.array_equal(first, v) for v in later):
        families.reverse()  # A list that changes from round to round is a row rather than a column.
    return max(
        families,
        key=lambda slots: max(
            len({bench.effect(t, slot) for slot in slots} - {frozenset()}) for t in trials[:2]
        ),
    )


def steering(bench: Perturbation, trials: list[Trial]) -> dict[Slot, set[int]]:
    """The slots with the narrowest effects, and the accumulators that each one steers."""
    slots = [
        slot
        for path in bench.others
        if bench.is_data(path) and _is_read(bench, trials[0], path)
        for slot in _family(bench, trials, path, [])
    ]
    steered: dict[Slot, set[int]] = {slot: set() for slot in slots}
    broad: set[Slot] = set()
    for trial in trials[: 2 if len(slots) > 20 and len(bench.cells) < 2 * len(slots) else None]:
        effects = {slot: bench.effect(trial, slot) for slot in slots if slot not in broad}
        # Inputs of zero make the rate and the target look as narrow as an input.
        zeros = {slot: 0.7 for slot, cells in effects.items() if cells and not slot.of(trial.round).all()}
        zeros = {
            s: v
            for s, v in zeros.items()
            if not any(other < effects[s] for other in effects.values() if other)
        }
        if zeros and (change := bench.change(trial.round, trial.settings | zeros)) is not None:
            again = Trial(trial.round, trial.settings | zeros, change)
            if (retried := {slot: bench.effect(again, slot) for slot in effects}) and any(retried.values()):
                effects = retried
        for slot, cells in effects.items():
            steered[slot] |= cells
            if any(other < cells for other in effects.values() if other):
                broad.add(slot)
    narrow = [slot for slot in slots if steered[slot] and slot not in broad]
    # With several outputs, a target steers one unit just as an input steers one weight in each.
    narrow.sort(key=lambda slot: (role_of(last_name(slot.path)) in ("targets", "rate"), len(steered[slot])))
    chosen: dict[Slot, set[int]] = {}
    for slot in narrow:
        if not any(steered[slot] & cells for cells in chosen.values()):
            chosen[slot] = steered[slot]
    return dict(sorted(chosen.items(), key=lambda item: min(item[1])))


def _is_read(bench: Perturbation, trial: Trial, path: Path) -> bool:
    """False for scratch space, which ends the same whatever it began as."""
    own = trial.round.variables[path].values
    first, second = (
        (bench.replay.run(trial.round, {**trial.settings, Slot(path): own + nudge}, [path]) or [None])[0]
        for nudge in (0.001, 0.002)
    )
    return first is not None and second is not None and not np.array_equal(first, second)


def _most_like_weights(bench: Perturbation, units: list[list[int]]) -> list[list[int]]:
    """Momentum and summed gradients follow the inputs as weights do."""
    names = [last_name(bench.cells[unit[0]].path) for unit in units]
    return [units[names.index(min(names, key=lambda name: (role_of(name) != "weights", len(name))))]]


def find_target(
    bench: Perturbation, trial: Trial, inputs: list[Slot], units: list[list[int]]
) -> tuple[Slot, Labels, bool]:
    candidates: list[tuple[tuple[bool, ...], Slot, Labels, bool]] = []
    for path in filter(bench.is_data, bench.others):
        families = bench.families(path)
        shared = [family for family in families if not set(family).isdisjoint(inputs)]
        for slot in (slot for family in shared or families for slot in family if slot not in inputs):
            values = np.unique(bench.seen(slot))
            named = role_of(last_name(path)) == "targets"
            if values.size > 1 or named:
                pair = values.size == 2
                rank = (not (pair and set(values) <= {-1, 0, 1}), values.size == 1, not named, not pair)
                candidates.append((rank, slot, (values[0], values[1]) if pair else BIPOLAR, pair))
    cells = np.ravel(units)
    for _, slot, labels, own in sorted(candidates, key=lambda candidate: candidate[0])[:60]:
        for size in (0.0, TINY):
            settings = bench.weights(bench.noise(size)) | dict.fromkeys(inputs, 0.7)
            low, high = (bench.change(trial.round, settings | {slot: label}) for label in labels)
            if low is not None and high is not None and np.abs(high - low)[cells].max() > STILL:
                return slot, (float(labels[0]), float(labels[1])), own
    raise Unwired("no variable acts in it as a target")


def _rate(wiring: Wiring) -> Slot | None:
    """The single number to which the step is in proportion."""
    bench, cells = wiring.bench, np.ravel(wiring.units)
    scalars = [Slot(path) for path in bench.others if not bench.rounds[0].variables[path].shape]
    scalars.sort(key=lambda slot: role_of(last_name(slot.path)) != "rate")
    for trial in wiring.moving()[:1]:
        for slot in scalars:
            if slot not in (wiring.target, *wiring.inputs, *wiring.constants) and slot.of(trial.round) > 0:
                once, twice = (
                    bench.change(trial.round, trial.settings | {slot: eta}) for eta in (0.02, 0.04)
                )
                small, large = (
                    0.0 if change is None else np.abs(change[cells]).max() for change in (once, twice)
                )
                if small > STILL and 1.8 < large / small < 2.2:
                    return slot
    return None


def _find_biases(wiring: Wiring, steered: set[int]) -> None:
    """A bias is whatever can take the place of the weighted sum."""
    bench, row = wiring.bench, wiring.row
    paired = np.ravel(wiring.units)
    spare = [i for i in range(len(bench.cells)) if i not in steered][:60]
    ground = bench.noise(0.01) * (len(wiring.units) > 1)
    ground[spare] = 0

    def steps(extra: Settings, unit: list[int], net: float) -> Array:
        weights = ground.copy()
        weights[unit[0]] += net / row[0]
        return np.concatenate([wiring.change(weights, row, t, extra)[paired] for t in wiring.labels])

    def sign_as_bias(slot: Slot, unit: list[int], sums: list[Array]) -> int:
        try:
            tried = [steps({slot: net}, unit, 0) for net in (7.3, -7.3)]
        except Unwired:
            return 0
        return (
            1
            if np.allclose(tried, sums, atol=1e-3)
            else -1
            if np.allclose(tried[::-1], sums, atol=1e-3)
            else 0
        )

    for unit in wiring.units:
        sums = [steps({}, unit, net) for net in (7.3, -7.3)]
        if np.allclose(sums[0], sums[1]):
            break
        found = next(((i, sign) for i in spare if (sign := sign_as_bias(bench.cells[i], unit, sums))), None)
        if found:
            wiring.biases.append(found[0])
            wiring.bias_sign = found[1]
        elif len(wiring.units) == 1:
            for slot in (Slot(path) for path in bench.others if not bench.rounds[0].variables[path].shape):
                at_zero = (
                    [steps({slot: 0.0}, unit, net) for net in (7.3, -7.3)] if _is_free(wiring, slot) else []
                )
                if (
                    at_zero
                    and not np.allclose(at_zero[0], at_zero[1])
                    and (sign := sign_as_bias(slot, unit, at_zero))
                ):
                    wiring.fixed_bias, wiring.bias_sign = slot, sign
    if len(wiring.biases) != len(wiring.units):
        wiring.biases = _biases_by_movement(wiring, spare)
        # With no net input to go by, a threshold is as good as a bias.
        if wiring.biases and np.allclose(sums[0], sums[1]):
            change = wiring.moving()[0].change
            wiring.bias_sign = -1 if change[wiring.biases[0]] * change[paired[0]] < 0 else 1


def _is_free(wiring: Wiring, slot: Slot) -> bool:
    settings = wiring.settings(0.0, wiring.row, wiring.labels[0]) | {slot: 0.0}
    taken = slot in (*wiring.inputs, wiring.target, wiring.rate)
    return not taken and wiring.bench.change(wiring.trial.round, settings) is not None


def _biases_by_movement(wiring: Wiring, spare: list[int]) -> list[int]:
    """Where no bias feeds back, one may still be known by where it is kept and by moving with its unit."""
    cells, trials, biases = wiring.bench.cells, wiring.moving(), []
    for unit in wiring.units:
        for i in spare:
            kept = cells[i].path == cells[unit[0]].path or holds_weights(cells[i].path)
            moves = [(abs(t.change[i]) > STILL, abs(t.change[unit[0]]) > STILL) for t in trials]
            if kept and i not in biases and any(ours for ours, _ in moves) and all(a == b for a, b in moves):
                biases.append(i)
                break
    return biases if len(biases) == len(wiring.units) else []
