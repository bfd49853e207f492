"""Graphs that branch, loop, or work out sizes and masks from their input's shape, beside ONNX Runtime."""

import numpy as np
import pytest
from onnx_graphs import check_parity, model_of, saved

GRAPHS = {
    "a branch on the numbers": """g (float[N,3,T] image) => (float[N,3,T] y) <float zero={0}> {
        total = ReduceSum<keepdims=0>(image)
        positive = Greater(total, zero)
        y = If(positive) <then_branch = a () => (float[N,3,T] p) { p = Sin(image) },
                          else_branch = b () => (float[N,3,T] q) { q = Neg(image) }>
    }""",
    "a size through real numbers": """g (float[N,3,T] image) => (float[N,3,U] y)
        <float ratio={2.5}, int64[1] zero={0}, int64[1] two={2}> {
        width = Shape<start=2>(image)
        real = Cast<to=1>(width)
        share = Div(real, ratio)
        whole = Floor(share)
        end = Cast<to=7>(whole)
        y = Slice(image, zero, end, two)
    }""",
    "a size as a factor": """g (float[N,3,T] image) => (float[N,3,T] y) {
        width = Shape<start=2>(image)
        real = CastLike(width, image)
        y = Div(image, real)
    }""",
    "a causal mask": """g (float[N,3,T] image) => (float[N,T,T] y) <float low={-10000}> {
        frames = Transpose<perm=[0,2,1]>(image)
        scores = MatMul(frames, image)
        width = Shape<start=2>(image)
        square = Concat<axis=0>(width, width)
        ones = ConstantOfShape<value=float[1]{1}>(square)
        lower = Trilu<upper=0>(ones)
        mask = Cast<to=9>(lower)
        masked = Where(mask, scores, low)
        y = Softmax(masked)
    }""",
    "a softmax whose NaN becomes 0": """g (float[N,3,T] image) => (float[N,3,T] y) <float zero={0}> {
        logarithms = Log(image)
        shares = Softmax<axis=1>(logarithms)
        broken = IsNaN(shares)
        y = Where(broken, zero, shares)
    }""",
    "padding as TensorFlow's": """g (float[N,3,T] image) => (float[N,4,U] y) {
        y = Conv<strides=[2], auto_pad="SAME_UPPER">(image, w)
    }""",
}


@pytest.mark.parametrize("name", GRAPHS)
def test_one_saved_model_follows_its_input(tool, tmp_path, name):
    path = saved(model_of(GRAPHS[name], **({"w": (4, 3, 3)} if ", w)" in GRAPHS[name] else {})), tmp_path)
    for shape in [(1, 3, 5), (2, 3, 12), (3, 3, 33)]:
        check_parity(tool, path, shape)


def test_a_branch_on_an_extent_refuses_the_call_that_needs_the_other(tool, tmp_path):
    text = """g (float[N,3,T] image) => (float[N,3,T] y) <int64[1] one={1}> {
        width = Shape<start=2>(image)
        lone = Equal(width, one)
        y = If(lone) <then_branch = a () => (float[N,3,T] p) { p = Sin(image) },
                      else_branch = b () => (float[N,3,T] q) { q = Neg(image) }>
    }"""
    path = saved(model_of(text), tmp_path)
    check_parity(tool, path, (2, 3, 7))
    tool.run("convert", path, "--graph", "--out", tmp_path / "graph")
    np.save(tmp_path / "lone.npy", np.ones((2, 3, 1)))
    error = tool.error("run", tmp_path / "graph", tmp_path / "lone.npy", "--out", tmp_path / "out")
    assert "cannot take an input of 2x3x1" in error
    assert "the condition of a branch" in error


def recurrence(rounds):
    """As TensorFlow writes a backward layer. The product before the loop is read in every round."""
    text = """g (float[N,7,3] image) => (float[7,N,3] y, float[N,3] last)
        <int64 most={ROUNDS}, bool go={1}, int64 zero={0}, int64 six={6}, int64[1] seven={7}, float half={0.5}> {
        frames = Transpose<perm=[1,0,2]>(image)
        count = Shape<end=1>(image)
        lengths = Expand(seven, count)
        backwards = ReverseSequence(frames, lengths)
        head = Gather(frames, zero)
        start = MatMul(head, w)
        last, y = Loop(most, go, start) <body = b (int64 round, bool on, float[N,3] state)
                                                 => (bool more, float[N,3] next, float[N,3] kept) {
            frame = Gather(backwards, round)
            mixed = MatMul(state, w)
            halved = Mul(start, half)
            sum = Sum(frame, mixed, halved)
            next = Tanh(sum)
            kept = Identity(next)
            more = Less(round, six)
        }>
    }"""
    return model_of(text.replace("ROUNDS", str(rounds)), w=(3, 3))


@pytest.mark.parametrize("rounds", [4, 2**62])
def test_a_loop_ends_by_its_count_or_its_condition(tool, tmp_path, rounds):
    check_parity(tool, saved(recurrence(rounds), tmp_path), (2, 7, 3))


def test_a_loop_without_end_is_refused(tool, tmp_path):
    text = """g (float[N,3] image) => (float[N,3] y) <bool go={1}> {
        y = Loop(, go, image) <body = b (int64 round, bool on, float[N,3] state) => (bool more, float[N,3] next) {
            more = Identity(on)
            next = Identity(state)
        }>
    }"""
    assert "limit of 512 rounds" in tool.error("plan", saved(model_of(text), tmp_path), "--shape", "1x3")
