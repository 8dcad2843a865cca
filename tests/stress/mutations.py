"""Ways to damage a call. The result may or may not still be valid."""

import numpy as np

from tests.stress.generators import pick

EDGES = [-(2**63), -(2**31), -2, -1, 0, 1, 2, 7, 4000, 2**15, 2**16 + 1, 2**31 - 1, 2**31]
EDGES += [2**32, 2**32 + 1, 2**40, 2**62, 2**63 - 1]


def _attribute(rng, call):
    if not call.attributes:
        return
    name = pick(rng, *call.attributes)
    old, edge = call.attributes.pop(name), pick(rng, *EDGES)
    if rng.random() < 0.15:
        # Missing, or of any type.
        call.attributes |= pick(rng, {}, *({name: v} for v in (1.5, [1.5], "", "x", edge, [])))
    elif isinstance(old, list) and old:
        one = [edge if index == 0 else item for index, item in enumerate(old)]
        moved = [one[index] for index in rng.permutation(len(one))]
        call.attributes[name] = pick(rng, moved, moved, [edge] * len(old), old[1:], old * 2)
    else:
        call.attributes[name] = pick(rng, "nchw", "NCHW\0") if isinstance(old, str) else edge


def _shape(rng, call):
    name = pick(rng, *call.inputs)
    x = call.inputs[name]
    shape, axis = list(x.shape), int(rng.integers(max(x.ndim, 1)))
    size = shape[axis] if shape else 1
    shape[axis : axis + 1] = pick(rng, [], [0], [1], [size + 1], [max(size - 1, 0)], [size, 1])
    if 0 in x.shape or 0 in shape:
        call.inputs[name] = np.zeros([min(size, 99) for size in shape], x.dtype)
    else:
        call.inputs[name] = np.resize(x, shape)


def _vast_but_empty(rng, call):
    name = pick(rng, *call.inputs)
    shape = list(call.inputs[name].shape)
    if len(shape) >= 2 and all(shape):
        empty, vast = rng.permutation(len(shape))[:2]
        shape[empty], shape[vast] = 0, pick(rng, 2**31, 2**40)
        call.inputs[name] = np.empty(shape, call.inputs[name].dtype)


def _no_rows(rng, call):
    for name, x in call.inputs.items():
        if name.endswith(("indices", "values")) and x.ndim:
            call.inputs[name] = x[:0]


def _entry(rng, call):
    """Change one site, size or neighbour."""
    names = [name for name, x in call.inputs.items() if x.dtype.kind == "i" and x.size]
    if not names:
        return
    name = pick(rng, *names)
    x = call.inputs[name] = call.inputs[name].copy()
    limits, place = np.iinfo(x.dtype), rng.integers(x.size)
    near = int(x.flat[place]) + pick(rng, -1, 1)
    entry = pick(rng, near, int(x.max()) + 1, pick(rng, *EDGES), pick(rng, *EDGES))
    x.flat[place] = min(max(entry, limits.min), limits.max)


def _repeat(rng, call):
    name = pick(rng, *call.inputs)
    x = call.inputs[name] = call.inputs[name].copy()
    if x.ndim and x.size:
        x[rng.integers(len(x))] = x[rng.integers(len(x))]


def mutate(rng, call):
    kinds = (_attribute, _attribute, _entry, _entry, _shape, _vast_but_empty, _no_rows, _repeat)
    for _ in range(pick(rng, 1, 1, 2, 3)):
        pick(rng, *kinds)(rng, call)
