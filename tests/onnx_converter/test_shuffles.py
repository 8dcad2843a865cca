import itertools
import math
import re

import numpy as np
import onnx
import pytest

import onnx_ops
from onnx_ops.converters import ConversionError, from_onnx
from tests.backends import model_of
from tests.onnx_converter.models import assert_same_results, operators, parse, random_feeds

SHUFFLE, UNSHUFFLE = "0,1,4,2,5,3", "0,1,3,5,2,4"


def check(source, expected, **sizes):
    """`expected` is the only operator left, or None if ours must not appear."""
    converted = from_onnx(source)
    if expected:
        assert operators(converted) == [expected]
    else:
        assert not any(name.startswith("Pixel") for name in operators(converted))
    assert_same_results(source, converted, random_feeds(source, **sizes))
    assert from_onnx(converted) == converted


@pytest.mark.parametrize(
    ("channels", "node", "expected"),
    [
        (12, 'DepthToSpace<blocksize=2, mode="CRD">', "PixelShuffle"),
        ("C", 'DepthToSpace<blocksize=2, mode="CRD">', "PixelShuffle"),
        (4, "DepthToSpace<blocksize=2>", "PixelShuffle"),
        (12, "DepthToSpace<blocksize=2>", None),
        ("C", 'DepthToSpace<blocksize=2, mode="DCR">', None),
        (1, "SpaceToDepth<blocksize=2>", "PixelUnshuffle"),
        (3, "SpaceToDepth<blocksize=2>", None),
        ("C", "SpaceToDepth<blocksize=2>", None),
    ],
)
def test_block_operators(channels, node, expected):
    source = parse(f"g (float[N,{channels},H,6] x) => (float[?,?,?,?] y) {{ y = {node}(x) }}", 13)
    check(source, expected, N=2, C=8, H=4)
    onnx.checker.check_model(from_onnx(source), full_check=True)


def test_an_invalid_block_operator_is_named():
    source = parse(
        """g (float[1,6,2,2] x) => (float[] y) {
            [up] y = DepthToSpace<blocksize=2, mode="CRD">(x)
        }"""
    )
    with pytest.raises(ConversionError, match=r"'up'.*multiple of 4"):
        from_onnx(source)


def spelt_out(shape, split, perm, merged, dtype="float"):
    """Entries of the two target shapes are numbers, axes of x ("d2"), products or quotients."""
    nodes = ["s = Shape(x)"]

    def number(value):
        nodes.append(f"v{len(nodes)} = Constant<value=int64[1] {{{value}}}>()")
        return f"v{len(nodes) - 1}"

    def entry(text):
        if "*" in text or "/" in text:
            operator = "Mul" if "*" in text else "Div"
            operands = ", ".join(map(entry, re.split("[*/]", text)))
        elif text.startswith("d"):
            operator, operands = "Gather", f"s, {number(text[1:])}"
        else:
            return number(text)
        nodes.append(f"v{len(nodes)} = {operator}({operands})")
        return f"v{len(nodes) - 1}"

    first, second = (", ".join(map(entry, sizes.split(","))) for sizes in (split, merged))
    return parse(
        f"""g ({dtype}[{shape}] x) => ({dtype}[] y) {{
            {" ".join(nodes)}
            first = Concat<axis=0>({first})
            second = Concat<axis=0>({second})
            a = Reshape(x, first)
            b = Transpose<perm=[{perm}]>(a)
            y = Reshape(b, second)
        }}"""
    )


@pytest.mark.parametrize(
    ("shape", "split", "perm", "merged", "expected"),
    [
        ("2,12,4,6", "2,3,2,2,4,6", SHUFFLE, "2,3,8,12", "PixelShuffle"),
        ("N,12,4,6", "-1,3,2,2,4,6", SHUFFLE, "-1,3,8,12", "PixelShuffle"),
        ("N,12,4,6", "0,-1,2,2,4,6", SHUFFLE, "0,0,8,-1", "PixelShuffle"),
        ("N,9,4,6", "2,1,3,3,4,6", SHUFFLE, "2,1,12,18", "PixelShuffle"),
        ("N,12,4,6", "-1,2,2,4,6", "0,3,1,4,2", "-1,3,8,12", "PixelShuffle"),
        ("12,4,6", "3,2,2,4,6", "0,3,1,4,2", "3,8,12", "PixelShuffle"),
        ("N,4,6,12", "-1,4,6,3,2,2", SHUFFLE, "-1,8,12,3", "PixelShuffle"),
        ("N,4,6,4", "-1,4,6,2,2,1", "0,1,3,2,4,5", "-1,8,12,1", "PixelShuffle"),
        ("N,3,4,6", "-1,3,2,2,3,2", UNSHUFFLE, "-1,12,2,3", "PixelUnshuffle"),
        ("N,4,6,3", "-1,2,2,3,2,3", UNSHUFFLE, "-1,2,3,12", "PixelUnshuffle"),
        ("N,C,H,W", "d0,d1/4,2,2,d2,d3", SHUFFLE, "d0,d1/4,d2*2,d3*2", "PixelShuffle"),
        ("N,C,H,W", "d0,-1,2,2,d2,d3", SHUFFLE, "d0,-1,2*d2,2*d3", "PixelShuffle"),
        ("N,C,H,W", "d0,3,2,2,d2,d3", SHUFFLE, "d0,3,d2*2,d3*2", "PixelShuffle"),
        ("N,C,H,W", "d0,d1,d2/2,2,d3/2,2", UNSHUFFLE, "d0,d1*4,d2/2,d3/2", "PixelUnshuffle"),
        ("N,C,H,W", "d0,d1,d2/2,2,d3/2,2", UNSHUFFLE, "d0,-1,d2/2,d3/2", "PixelUnshuffle"),
        # DCR order, the two block axes swapped, and a block that is not square.
        ("2,12,4,6", "2,2,2,3,4,6", "0,3,4,1,5,2", "2,3,8,12", None),
        ("2,12,4,6", "2,3,2,2,4,6", "0,1,4,3,5,2", "2,3,8,12", None),
        ("2,12,4,6", "2,2,2,3,4,6", SHUFFLE, "2,2,8,18", None),
        # Height and width change places.
        ("2,12,4,6", "2,3,2,2,6,4", SHUFFLE, "2,3,8,12", None),
        ("2,12,4,6", "2,3,2,2,4,6", SHUFFLE, "2,3,12,8", None),
        ("N,C,H,W", "d0,-1,2,2,d3,d2", SHUFFLE, "d0,-1,d2*2,d3*2", None),
        ("N,C,S,S", "d0,-1,2,2,d3,d2", SHUFFLE, "d0,-1,d2*2,d3*2", None),
        # These also accept inputs on which they are no shuffle.
        ("N,12,H,W", "-1,3,2,2,4,6", SHUFFLE, "-1,3,8,12", None),
        ("N,C,H,W", "-1,3,2,2,d2,d3", SHUFFLE, "-1,3,d2*2,d3*2", None),
        ("N,C,H,W", "d0,-1,d2/2,2,d3/2,2", UNSHUFFLE, "d0,-1,d2/2,d3/2", None),
    ],
)
def test_reshape_transpose_reshape(shape, split, perm, merged, expected):
    check(spelt_out(shape, split, perm, merged), expected, N=2, C=12, H=4, W=6, S=4)


def test_no_other_permutation_is_taken_for_a_shuffle():
    found = []
    for perm in itertools.permutations(range(1, 6)):
        text = ",".join(map(str, (0, *perm)))
        source = spelt_out("2,8,2,2", "2,2,2,2,2,2", text, "2,2,4,4")
        if "Transpose" not in operators(from_onnx(source, target="cuda")):
            found.append(text)
    assert found == [SHUFFLE]


def test_strings_are_left_alone():
    source = spelt_out("2,12,4,6", "2,3,2,2,4,6", SHUFFLE, "2,3,8,12", "string")
    assert "Transpose" in operators(from_onnx(source))


def test_a_shape_that_the_caller_may_override_is_not_trusted():
    text = f"""g (float[1,4,2,3] x INPUT) => (float[] y)
        <int64[6] first = {{1,1,2,2,2,3}}, int64[4] second = {{1,1,4,6}}> {{
            a = Reshape(x, first) b = Transpose<perm=[{SHUFFLE}]>(a) y = Reshape(b, second)
        }}"""
    check(parse(text.replace("INPUT", "")), "PixelShuffle")
    check(parse(text.replace("INPUT", ", int64[6] first")), None)


def test_a_chain_through_layers_that_declare_no_shapes():
    weights = ",".join(["1"] * 16)
    stages = [
        f"""c{i} = Conv(x{i}, w)
            s{i} = Shape<start=2>(c{i}) first{i} = Concat<axis=0>(split, s{i})
            twice{i} = Mul(s{i}, two) second{i} = Concat<axis=0>(merged, twice{i})
            a{i} = Reshape(c{i}, first{i}) b{i} = Transpose<perm=[{SHUFFLE}]>(a{i})
            x{i + 1} = Reshape(b{i}, second{i})"""
        for i in range(3)
    ]
    source = parse(
        f"""g (float[N,1,H,W] x0) => (float[] x3) <
            float[4,1,2,2] w = {{{weights}}}, int64 two = {{2}},
            int64[4] split = {{-1,1,2,2}}, int64[2] merged = {{-1,1}}
        > {{ {" ".join(stages)} }}"""
    )
    converted = from_onnx(source)
    assert operators(converted) == ["Conv", "PixelShuffle"] * 3
    assert_same_results(source, converted, random_feeds(source, N=2, H=3, W=5))


@pytest.mark.parametrize("condition", [True, False])
def test_subgraphs_and_functions(condition):
    source = parse(
        f"""g (float[N,8,2,3] x, bool c) => (float[] y)
        <int64[6] first = {{-1,2,2,2,2,3}}, int64[4] second = {{-1,2,4,6}}, int64 trips = {{2}}> {{
            y = If(c) <
                then_branch = t () => (float[] u) {{
                    u = Loop(trips, c) <body = b (int64 i, bool go) => (bool on, float[] each) {{
                        on = Identity(go)
                        p = Reshape(x, first) q = Transpose<perm=[{SHUFFLE}]>(p)
                        each = Reshape(q, second)
                    }}>
                }},
                else_branch = e () => (float[] v) {{ v = mine.Up<r=2>(x) }}
            >
        }}
        <domain: "mine", opset_import: ["" : 21]>
        Up <r> (a) => (b) {{ b = DepthToSpace<blocksize: int = @r, mode="CRD">(a) }}""",
        imports=', "mine" : 1',
    )
    converted = from_onnx(source)
    assert operators(converted).count("PixelShuffle") == 2
    assert_same_results(source, converted, random_feeds(source, N=2) | {"c": np.array(condition)})
    assert from_onnx(converted) == converted


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("builder", [onnx_ops.pixel_shuffle, onnx_ops.pixel_unshuffle])
def test_our_own_standard_form_comes_back(builder, layout):
    shape = (2, 8, 4, 12)
    x = np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
    source = model_of(lambda g, x: builder(g, x, 2, layout), x, dynamic=False, target="standard")
    assert from_onnx(source, target="standard") == source
    check(source, "PixelShuffle" if builder is onnx_ops.pixel_shuffle else "PixelUnshuffle")
