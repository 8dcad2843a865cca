import numpy as np
import paddle
import paddle.sparse.nn.functional as F
from paddle import sparse

from tests.paddle_converter.compare import Case, floats
from tests.references.sparse import random_sites

SHAPE = [2, 7, 9, 8, 3]
PLANE = [2, 11, 8, 3]


def sites(count, shape=SHAPE, dtype=np.int64, ordered=False, low=-2.0, high=2.0):
    """Return Paddle's [axes, nnz] indices, and values."""
    grid = [1] * (5 - len(shape)) + shape[:-1]
    rows = random_sites(np.random.default_rng(count), grid, count, dtype)[:, 5 - len(shape) :]
    rows = np.unique(rows, axis=0) if ordered else rows
    return np.ascontiguousarray(rows.T), floats(len(rows), shape[-1], low=low, high=high)


def parts(*results):
    return [part for y in results for part in (y.indices(), y.values())]


def case(ops, function, *weights, shape=SHAPE, **options):
    """`function` takes a sparse tensor and the weights, and returns a list of sparse tensors."""
    return Case(
        ops,
        lambda i, v, *w: parts(*function(sparse.sparse_coo_tensor(i, v, shape), *w)),
        *sites(90, shape, **options),
        *weights,
        dynamic=[[1], [0], *[[]] * len(weights)],
        others=[(*sites(count, shape, **options), *weights) for count in (1, 300)],
    )


def unary(names, **options):
    functions = [getattr(sparse, name, None) or getattr(F, name) for name in names.split()]
    ops = " ".join(f"{name}_coo_sp" for name in names.split())
    return case(ops, lambda x: [function(x) for function in functions], **options)


def pool(x, kernel, stride, padding):
    # `F.max_pool3d` can be traced only inside `save_layer`.
    return paddle._C_ops.sparse_maxpool(x, kernel, padding, [1, 1, 1], stride)


def norm(x, mean, variance, weight, bias):
    arguments = True, 0.9, 1e-3, "NHWC", True, False
    return [paddle._C_ops.sparse_batch_norm_(x, mean, variance, weight, bias, *arguments)[0]]


def two_sets_of_sites(x, w):
    y = F.conv3d(x, w, padding=1)
    return [
        f(a, b) for f in (sparse.add, sparse.subtract, sparse.multiply) for a, b in [(x, y), (y, x)]
    ]


def through_dense(sparse_dim):
    return lambda x: [paddle._C_ops.sparse_to_sparse_coo(x.to_dense(), sparse_dim)]


CASES = [
    case(
        "sparse_coo_tensor_sp indices_sp values_coo_sp maxpool_sp",
        lambda x: [x, pool(x, [2] * 3, [2] * 3, [0] * 3), pool(x, [3, 1, 2], [2, 1, 3], [1, 0, 1])],
        dtype=np.int32,
    ),
    case("coo_to_dense_sp dense_to_coo_sp", through_dense(4)),
    # Paddle declares int32 for all indices, and for whatever is made from them.
    Case(
        "indices_sp",
        lambda i, v: paddle.concat([sparse.sparse_coo_tensor(i, v, SHAPE).indices().T * 2] * 2),
        *sites(9),
        dynamic=[[1], [0]],
    ),
    case(
        "sparse_coo_tensor_sp",
        lambda x: [sparse.add(x, sparse.sparse_coo_tensor(x.indices(), x.values() * 2, SHAPE))],
    ),
    case("coo_to_dense_sp dense_to_coo_sp", through_dense(3), shape=PLANE, dtype=np.int32),
    Case(
        "coalesce_sp",
        lambda i, v: parts(sparse.coalesce(sparse.sparse_coo_tensor(i, v, SHAPE))),
        np.array([[1, 0, 1], [2, 5, 2], [3, 3, 3], [4, 0, 4]]),
        floats(3, 3),
        dynamic=[[1], [0]],
    ),
    case(
        "conv3d_sp add_coo_dense_sp",
        lambda x, w, b: [
            F.conv3d(x, w, b),
            F.conv3d(x, w, None, [2, 1, 3], [1, 0, 2]),
            F.conv3d(x, w, b, [1, 2, 2], [2, 1, 0], [2, 3, 1]),
        ],
        floats(3, 2, 1, 3, 4),
        floats(4),
    ),
    case(
        "conv3d_sp",
        lambda x, w, point: [
            F.subm_conv3d(x, w),
            F.subm_conv3d(x, w, None, 2, [0, 1, 2], [1, 4, 1], key="once"),
            F.subm_conv3d(x, point),
            F.conv3d(x, point),
        ],
        floats(3, 1, 5, 3, 4),
        floats(1, 1, 1, 3, 2),
        dtype=np.int32,
    ),
    case(
        "conv3d_sp",
        lambda x, w: [F.conv2d(x, w, None, [2, 1], [0, 2], [2, 1]), F.subm_conv2d(x, w)],
        floats(3, 5, 3, 4),
        shape=PLANE,
    ),
    case("batch_norm_sp_", norm, *(floats(3, low=0.1, seed=seed) for seed in range(4))),
    case(
        "add_coo_coo_sp subtract_coo_coo_sp multiply_coo_coo_sp",
        lambda x: [f(x, F.relu(x)) for f in (sparse.add, sparse.subtract, sparse.multiply)],
    ),
    case("add_coo_coo_sp", two_sets_of_sites, floats(3, 3, 3, 3, 3), ordered=True),
    case(
        "pow_coo_sp divide_scalar_coo_sp scale_coo_sp leaky_relu_coo_sp softmax_coo_sp",
        lambda x: [
            sparse.pow(x, 3.0),
            sparse.divide(x, 4.0),
            sparse.multiply(x, 1.5),
            F.leaky_relu(x, 0.3),
            F.softmax(x),
        ],
    ),
    case(
        "cast_coo_sp",
        lambda x: [sparse.cast(x, None, "float64"), sparse.cast(x, "int32", "float32")],
    ),
    unary("abs asinh atan expm1 relu relu6 sin sinh square tanh", low=-7, high=7),
    unary("asin atanh log1p sqrt tan", low=0, high=0.9),
]
