"""Made-up Adaline classes: honest students who differ by habit and by chance, and planted copies."""

# ruff: noqa: E501
import builtins
import keyword
import random
import re

from deltagrade.reporting.similarity.pairing import Pairing
from deltagrade.reporting.similarity.rarity import OwnCode
from deltagrade.reporting.similarity.tokens import pieces
from support.marking import deck_of, notebook

# Each {choice} is made once per student, as a habit, with the earlier options the likelier.
HABITS = {
    "dot": ["{0} @ {1}", "np.dot({0}, {1})", "{0}.dot({1})", "np.matmul({0}, {1})"],
    "sum": ["np.sum({0})", "({0}).sum()", "sum({0})", "float(np.sum({0}))"],
    "square": ["({0}) ** 2", "np.square({0})", "np.power({0}, 2)", "({0}) * ({0})"],
    "join": ["np.concatenate([[{0}], {1}])", "np.insert({1}, 0, {0})", "np.append({0}, {1})", "np.r_[{0}, {1}]", "np.hstack(([{0}], {1}))"],
    "copy": ["{0}.copy()", "np.array({0}, dtype=float)", "np.copy({0})", "{0}.astype(float)"],
    "count": ["len({0})", "{0}.shape[0]"],
}  # fmt: skip
NAMES = {
    "A": ["a", "net", "out", "z", "activation"],
    "E": ["err", "e", "diff", "delta", "gap"],
    "N": ["new_w", "w_new", "weights", "w2", "updated"],
    "R": ["row", "xb", "x1", "inputs", "xi"],
    "I": ["i", "k", "idx", "n"],
    "J": ["j", "m", "col"],
    "G": ["grad", "g", "step", "dw"],
}
COMMENTS = [
    "compute the net input first", "add the bias to the sum", "update the weights with the delta rule",
    "loop over all the rows", "error is target minus output", "do not forget the bias", "apply the threshold at zero",
]  # fmt: skip
WORDS = [
    "so",
    "here",
    "we",
    "just",
    "take",
    "keep",
    "the",
    "old",
    "new",
    "value",
    "weight",
    "bias",
    "row",
    "then",
    "sum",
    "it",
    "now",
    "because",
    "again",
    "first",
]


def _pick(rng, options):
    return rng.choices(options, [1 / rank**1.3 for rank in range(1, len(options) + 1)])[0]


def honest(rng, *, terse=False):
    """Six right functions. Unless `terse`, some come with comments, checks and experiments of their own."""
    habits = {name: _pick(rng, options) for name, options in HABITS.items()}

    def do(name, *parts):
        return (habits[name] if rng.random() < 0.85 else _pick(rng, HABITS[name])).format(*parts)

    def one(*options):
        return _pick(rng, options)

    def result(value):
        return one(f"return {value}", f"<A> = {value}\nreturn <A>")

    def plus(a, b):
        return one(f"{a} + {b}", f"{b} + {a}")

    def half(value):
        return one(f"0.5 * {value}", f"{value} / 2", f"1 / 2 * {value}")

    net = one("net_input(w, X)", "net_input(w, X)", f"({plus('w[0]', do('dot', 'X', 'w[1:]'))})")
    rows, ones = f"for <I> in range({do('count', 'X')}):", f"np.ones({do('count', 'X')})"
    padded = one(f"np.column_stack([{ones}, X])", f"np.c_[{ones}, X]", "np.insert(X, 0, 1, axis=1)")
    gap = one(
        f"<E> = t - ({plus('w[0]', do('dot', 'x', 'w[1:]'))})",
        f"<A> = {plus('w[0]', do('dot', 'x', 'w[1:]'))}\n<E> = t - <A>",
        "<E> = t - net_input(w, x)",
    )
    fresh = f"<N> = {do('copy', 'w')}"

    def add(target, value):
        return one(f"{target} += {value}", f"{target} = {target} + {value}")

    bodies = {
        "net_input(w, X)": one(
            result(plus("w[0]", do("dot", "X", "w[1:]"))),
            f"<R> = {padded}\nreturn {do('dot', '<R>', 'w')}",
            f"<A> = []\nfor <R> in X:\n    <A>.append({plus('w[0]', do('dot', '<R>', 'w[1:]'))})\nreturn np.array(<A>)",
        ),
        "predict(w, X)": one(
            result(one(f"np.where({net} >= 0, 1, -1)", f"np.where({net} < 0, -1, 1)", f"2 * ({net} >= 0) - 1")),
            f"<A> = {net}\nreturn np.where(<A> >= 0, 1, -1)",
            f"return np.array([1 if <A> >= 0 else -1 for <A> in {net}])",
            f"<N> = []\nfor <A> in {net}:\n    if <A> >= 0:\n        <N>.append(1)\n    else:\n        <N>.append(-1)\nreturn <N>",
        ),
        "error(w, X, t)": one(
            result(half(do("sum", do("square", f"t - {net}")))),
            f"<E> = t - {net}\nreturn {half(one(do('sum', do('square', '<E>')), do('dot', '<E>', '<E>')))}",
            f"<A> = {net}\n<E> = 0\n{rows}\n    {add('<E>', do('square', 't[<I>] - <A>[<I>]'))}\nreturn {half('<E>')}",
        ),
        "delta_step(w, x, t, eta)": one(
            f"<R> = {do('join', '1', 'x')}\n{result('w + eta * (t - ' + do('dot', 'w', '<R>') + ') * <R>')}",
            f"{gap}\n{fresh}\n{add('<N>[0]', 'eta * <E>')}\n{add('<N>[1:]', 'eta * <E> * x')}\nreturn <N>",
            f"{gap}\nreturn {plus('w', 'eta * <E> * ' + do('join', '1', 'x'))}",
            f"{gap}\n{fresh}\n{add('<N>[0]', 'eta * <E>')}\nfor <J> in range({do('count', 'x')}):\n    {add('<N>[<J> + 1]', 'eta * <E> * x[<J>]')}\nreturn <N>",
        ),
        "batch_step(w, X, t, eta)": one(
            f"<E> = t - {net}\n<G> = {do('join', do('sum', '<E>'), do('dot', '<E>', 'X'))}\nreturn {plus('w', 'eta * <G>')}",
            f"<R> = {padded}\n<E> = t - {do('dot', '<R>', 'w')}\n{result('w + eta * ' + do('dot', '<R>.T', '<E>'))}",
            f"<E> = t - {net}\n{fresh}\n{add('<N>[0]', 'eta * ' + do('sum', '<E>'))}\n{add('<N>[1:]', 'eta * ' + do('dot', 'X.T', '<E>'))}\nreturn <N>",
            f"<E> = t - {net}\n<G> = np.zeros({do('count', 'w')})\n{rows}\n    {add('<G>', '<E>[<I>] * ' + do('join', '1', 'X[<I>]'))}\nreturn w + eta * <G>",
        ),
        "train(w, X, t, eta, epochs)": one("", f"w = {do('copy', 'w')}\n")
        + "for <J> in range(epochs):\n    "
        + one(
            "for <R>, <A> in zip(X, t):\n        w = delta_step(w, <R>, <A>, eta)",
            f"{rows}\n        w = delta_step(w, X[<I>], t[<I>], eta)",
            "for <I>, <R> in enumerate(X):\n        w = delta_step(w, <R>, t[<I>], eta)",
        )
        + "\nreturn w",
    }  # fmt: skip
    names = {letter: _pick(rng, options) for letter, options in NAMES.items()}
    chatty, cells = not terse and rng.random() < 0.4, []
    for head, body in bodies.items():
        if chatty and rng.random() < 0.5:
            body = f"# {one(_pick(rng, COMMENTS), ' '.join(rng.sample(WORDS, 6)))}\n{body}"
        body = re.sub("<([A-Z])>", lambda slot: names[slot[1]], body)
        cells.append(f"def {head}:\n    " + body.replace("\n", "\n    "))
    for _ in range(0 if terse else one(0, 1, 2)):
        rate, epochs = one(0.1, 0.01, 0.05, 0.2, 0.5), one(10, 100, 50, 20, 5, 1000)
        shown = one("w", "predict(w, X_and)", "error(w, X_and, t_and)", "np.round(w, 2)")
        cells.append(f"w = train(np.zeros(3), X_and, t_and, {rate}, {epochs})\nprint({shown})")
    return cells


def disguised(cells, rng):
    """With its variables renamed, its comments gone, its spacing changed and its cells shuffled."""
    kept = {
        *keyword.kwlist,
        *dir(builtins),
        *deck_of("adaline").functions,
        "np",
        "axis",
        "dtype",
        "X_and",
        "t_and",
    }
    suffix = rng.choice(["_", "_val", "2x"])

    def rename(word):
        return word[0] if word[0] in kept else f"my_{word[0][::-1]}{suffix}"

    cells = [re.sub(r"(?m)^ *#.*\n", "", cell) for cell in cells]
    cells = [re.sub(r"(?<![.\w])[A-Za-z]\w*", rename, cell).replace(", ", ",") for cell in cells]
    return rng.sample(cells, len(cells))


def half_copied(cells, rng):
    """The three longer functions disguised, and the rest honest."""
    return honest(rng)[:3] + disguised(cells[3:6], rng)


COPIERS = {"verbatim": lambda cells, rng: cells, "disguised": disguised, "half": half_copied}


def made_up_class(size, copies_of_each_kind=0, *, seed=0, terse=False):
    """Each student's cells, and the kind of each planted pair."""
    rng = random.Random(seed)
    work = {f"s{number:05}": honest(rng, terse=terse) for number in range(size)}
    students, planted = iter(rng.sample(list(work), size)), {}
    for kind, copier in COPIERS.items():
        for _ in range(copies_of_each_kind):
            source, copy = next(students), next(students)
            work[copy] = copier(work[source], rng)
            planted[frozenset((source, copy))] = kind
    return work, planted


def listed_pairs(work):
    """What stands out on the code alone, without grading it."""
    handout, ids = OwnCode.of(pieces(deck_of("adaline").handout)), list(work)
    pairing = Pairing([OwnCode.of(pieces(cells), handout) for cells in work.values()], [set()] * len(work))
    pairs = len(work) * (len(work) - 1) / 2
    return {frozenset((ids[a], ids[b])) for a, b in pairing.candidates() if pairing.match(a, b, pairs)}


def hand_in(folder, work):
    """Each student's notebook: the handout's other cells, and theirs."""
    given = [cell for cell in deck_of("adaline").handout if cell.startswith(("import", "X_and"))]
    folder.mkdir(parents=True)
    for student, cells in work.items():
        (folder / f"{student}.ipynb").write_bytes(notebook(*given, *cells))
    return folder
