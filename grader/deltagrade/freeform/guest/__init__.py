"""Finding the learning step in a notebook that was written to no template. Holds no learning rule.

The notebook runs with its loops instrumented, and some rounds of each are saved. A saved round can be run
again with any number in it replaced. Nudging the numbers shows which are weights, inputs, the target and
the rate, and that turns the loop's body into a function `step(w, x, t, eta)` for the judge to call.
"""
