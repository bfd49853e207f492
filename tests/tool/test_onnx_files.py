"""`run` and `plan` on graphs as exporters write them, beside ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from onnx_graphs import RANDOM, check_parity, model_of, outputs_of, saved
from PIL import Image


def layer_types(tool, path, shape):
    return [layer["type"] for layer in tool.json("plan", path, "--shape", shape)[0]["layers"]]


def small_network():
    text = """g (float[N,3,H,W] image) => (float[N,8,H,W] y) <float three={3}, float zero={0}, float six={6}> {
        c = Conv<pads=[1,1,1,1]>(image, w)
        n = BatchNormalization(c, scale, bias, mean, variance)
        scaled = Mul(n, per_channel)
        shifted = Add(scaled, three)
        raised = Add(shifted, three)
        clipped = Clip(raised, zero, six)
        gated = Mul(shifted, clipped)
        swish = Div(gated, six)
        y = Add(swish, three)
    }"""
    return model_of(text, w=(8, 3, 3, 3), scale=[8], bias=[8], mean=[8], variance=[8], per_channel=(8, 1, 1))


def test_batch_norm_scales_and_a_spelt_hard_swish_become_one_convolution(tool, tmp_path):
    path = saved(small_network(), tmp_path)
    check_parity(tool, path, (2, 3, 7, 10))
    check_parity(tool, path, (40, 3, 20, 30), "--memory-limit", "1500K")
    check_parity(tool, path, (2, 3, 7, 10), "--half", tolerance=1e-2)
    assert layer_types(tool, path, "2x3x7x10") == ["copy", "convolution"]


def test_a_spelt_layer_norm_is_one_step(tool, tmp_path):
    text = """g (float[N,T,12] image) => (float[N,T,12] y) <float two={2}, float epsilon={0.00001}> {
        mean = ReduceMean<axes=[-1]>(image)
        centred = Sub(image, mean)
        squares = Pow(centred, two)
        variance = ReduceMean<axes=[-1]>(squares)
        safe = Add(variance, epsilon)
        deviation = Sqrt(safe)
        normal = Div(centred, deviation)
        scaled = Mul(normal, weight)
        y = Add(scaled, bias)
    }"""
    path = saved(model_of(text, 11, weight=[12], bias=[12]), tmp_path)
    check_parity(tool, path, (2, 5, 12))
    assert layer_types(tool, path, "2x5x12") == ["copy", "layer_norm"]


@pytest.mark.parametrize(("cell", "gates", "extra"), [("LSTM", 4, ""), ("GRU", 3, ", linear_before_reset=1")])
def test_a_crnn_as_pytorch_writes_it_runs_on_the_recurrent_kernel(tool, tmp_path, cell, gates, extra):
    text = f"""g (float[N,6,1,W] image) => (float[W,N,10] y, float[2,N,5] last)
        <int64[1] one={{1}}, int64[1] two={{2}}, int64[1] five={{5}}, int64[3] merged={{0,0,-1}}> {{
        columns = Squeeze(image, two)
        frames = Transpose<perm=[2,0,1]>(columns)
        shape = Shape(frames)
        batch = Gather(shape, one)
        state_shape = Concat<axis=0>(two, batch, five)
        state = ConstantOfShape(state_shape)
        all, last = {cell}<hidden_size=5, direction="bidirectional"{extra}>(frames, w, r, b, , state)
        turned = Transpose<perm=[0,2,1,3]>(all)
        y = Reshape(turned, merged)
    }}"""
    path = saved(model_of(text, w=(2, 5 * gates, 6), r=(2, 5 * gates, 5), b=(2, 10 * gates)), tmp_path)
    check_parity(tool, path, (3, 6, 1, 9))
    assert layer_types(tool, path, "3x6x1x900").count("recurrent") == 1


@pytest.mark.parametrize(("width", "scale", "opset"), [(12, 1 / 3, 13), (20, 0.2, 13), (10, 1.2, 13), (4, 0.6, 10)])
def test_nearest_resizing_by_an_inexact_scale_takes_the_right_pixels(tool, tmp_path, width, scale, opset):
    modes = '<coordinate_transformation_mode="asymmetric", nearest_mode="floor">'
    node = f"Resize{modes}(image, , scales)" if opset > 10 else "Resize(image, scales)"
    text = f"g (float[1,1,1,{width}] image) => (float[1,1,1,W] y) <float[4] scales={{1,1,1,{scale}}}> {{ y = {node} }}"
    check_parity(tool, saved(model_of(text, opset), tmp_path), (1, 1, 1, width))


def test_nearest_resizing_to_a_size_is_exact(tool, tmp_path):
    text = """g (float[14] image) => (float[18] y) <int64[1] size={18}> {
        y = Resize<coordinate_transformation_mode="asymmetric", nearest_mode="floor">(image, , , size)
    }"""
    [sources] = outputs_of(tool, saved(model_of(text), tmp_path), np.arange(14.0))
    assert sources.tolist() == [output * 14 // 18 for output in range(18)]


def test_a_positional_encoding_is_sliced_by_the_inputs_length(tool, tmp_path):
    text = """g (float[N,T,4] image) => (float[N,T,4] y, float[N,T,4] z)
        <int64[1] zero={0}, int64[1] one={1}, int64[1] all={9}> {
        shape = Shape(image)
        length = Gather(shape, one)
        first = Slice(encoding, zero, length, one)
        y = Add(image, first)
        start = Sub(all, length)
        last = Slice(encoding, start, all, one)
        z = Mul(last, image)
    }"""
    path = saved(model_of(text, encoding=(1, 9, 4)), tmp_path)
    for length in (1, 5, 9):
        check_parity(tool, path, (2, length, 4))


def test_sizes_stay_integers_through_abs_clip_and_reductions(tool, tmp_path):
    text = """g (float[N,T] image) => (float[N,U] y)
        <int64[1] zero={0}, int64[1] one={1}, int64 two={2}, int64 six={6}> {
        shape = Shape(image)
        longest = ReduceMax(shape)
        negative = Neg(longest)
        positive = Abs(negative)
        clipped = Clip(positive, two, six)
        half = Div(clipped, two)
        y = Slice(image, zero, half, one)
    }"""
    path = saved(model_of(text), tmp_path)
    for shape in ((1, 1), (2, 5), (9, 4)):
        check_parity(tool, path, shape)


def test_an_unrolled_recurrence_that_is_too_long_says_so(tool, tmp_path):
    text = """g (float[500,1,2] image) => (float[2,1,2] cell) {
        all, last, cell = LSTM<hidden_size=2, direction="bidirectional">(image, w, r)
    }"""
    path = saved(model_of(text, w=(2, 8, 2), r=(2, 8, 2)), tmp_path)
    assert "it is unrolled, and its 500 frames pass the limit" in tool.error("plan", path)


def test_a_recogniser_traced_with_one_line_and_of_one_width_reads_several(tool, tmp_path, samples):
    def texts(batch, width, *flags):
        text = f"""g (float[{batch},1,32,{width}] image) => (float[T,1,3] y) <int64[3] frames={{-1,1,3}}> {{
            columns = Conv<strides=[32,2], auto_pad="SAME_UPPER">(image, w)
            turned = Transpose<perm=[0,3,2,1]>(columns)
            y = Reshape(turned, frames)
        }}"""
        model = model_of(text)
        model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
        model.metadata_props.add(key="character", value="a\nb")
        return [line["text"] for line in tool.json("read", *images, "--model", saved(model, tmp_path), *flags)]

    images = sorted(samples.glob("*.png"))
    weight = RANDOM.normal(size=(3, 1, 32, 3)).astype("f4")
    weight -= weight.mean(axis=(2, 3), keepdims=True)
    expected = texts(1, 100)
    assert min(map(len, expected)) > 2
    assert texts("N", "W", "--width", 100) == expected


def test_the_alphabet_tells_that_a_recogniser_gives_its_classes_before_its_frames(tool, tmp_path, scan):
    def text(order):
        graph = f"""g (float[N,1,32,100] image) => (float[N,A,B] y) <int64[1] rows={{2}}> {{
            columns = Conv<strides=[32,2]>(image, w)
            scores = Squeeze(columns, rows)
            y = Transpose<perm={order}>(scores)
        }}"""
        model = model_of(graph)
        model.graph.initializer.append(numpy_helper.from_array(weight - weight.mean((2, 3), keepdims=True), "w"))
        model.metadata_props.add(key="character", value="a\nb")
        return tool.run("read", scan, "--model", saved(model, tmp_path)).stdout

    weight = np.random.default_rng(1).normal(size=(3, 1, 32, 2)).astype("f4")
    assert text([0, 1, 2]) == text([0, 2, 1]) != "\n"


@pytest.mark.parametrize("blank", [0, 2])
def test_a_network_tells_where_its_blank_is(tool, tmp_path, blank):
    model = model_of("""g (float[N,1,32,W] image) => (float[N,T,3] y) <int64[1] rows={2}> {
        columns = Conv<strides=[32,4]>(image, w, b)
        scores = Squeeze(columns, rows)
        y = Transpose<perm=[0,2,1]>(scores)
    }""")
    weight = np.zeros((3, 1, 32, 4), "f4")
    weight[1] = -1
    model.graph.initializer.extend(map(numpy_helper.from_array, [weight, 9 * np.eye(3, dtype="f4")[blank]], "wb"))
    Image.fromarray(np.tile(np.repeat(np.uint8([255, 0, 255]), 16), (32, 1))).save(tmp_path / "bar.png")
    (tmp_path / "letters.txt").write_text("a\nb\n")
    files = ["--model", saved(model, tmp_path), "--alphabet", tmp_path / "letters.txt"]
    assert tool.run("read", tmp_path / "bar.png", *files).stdout == ("a\n" if blank == 0 else "b\n")


def test_a_recogniser_takes_a_mean_and_a_deviation_for_each_channel(tool, tmp_path):
    text = """g (float[N,3,1,W] image) => (float[N,W,3] y) <int64[1] rows={2}> {
        line = Squeeze(image, rows)
        y = Transpose<perm=[0,2,1]>(line)
    }"""
    model = model_of(text)
    (tmp_path / "alphabet.txt").write_text("g\nb\n")
    (tmp_path / "grey.pgm").write_bytes(b"P5 16 1 255\n" + bytes([204] * 16))
    read = ["read", tmp_path / "grey.pgm", "--model", saved(model, tmp_path), "--alphabet", tmp_path / "alphabet.txt"]
    assert tool.json(*read, "--mean", "0.5,0.4,0.6")[0]["text"] == "g"
    assert tool.json(*read, "--mean", "0.5, 0.4, 0.6", "--deviation", "1,1,0.25")[0]["text"] == "b"
    assert tool.json(*read, "--mean", "0.9", "--deviation", "1,2,1")[0]["text"] == "g"
    assert "--mean takes one number, or three" in tool.error(*read, "--mean", "0,5", status=2)
    assert 'got ""' in tool.error(*read, "--mean", "1,2,3,", status=2)
    assert "the deviation must be positive" in tool.error(*read, "--deviation", "1,0,1")


def test_a_leftover_name_of_a_data_file_is_ignored(tool, tmp_path):
    model = model_of("g (float[N,4] image) => (float[N,4] y) { y = Add(image, w) }", w=[4])
    model.graph.initializer[0].external_data.add(key="location", value="gone.bin")
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    [actual] = outputs_of(tool, tmp_path / "model.onnx", np.zeros((1, 4)))
    np.testing.assert_array_equal(actual[0], numpy_helper.to_array(model.graph.initializer[0]))


def test_half_precision_tensors_are_read(tool, tmp_path):
    model = model_of("g (float16[N,4] image) => (float16[N,3] y) { y = MatMul(image, w) }")
    weight = RANDOM.normal(size=(4, 3)).astype("f2")
    array = RANDOM.normal(size=(2, 4)).astype("f2")
    for tensor in (numpy_helper.from_array(weight, "w"), onnx.helper.make_tensor("w", 10, (4, 3), weight.flatten())):
        del model.graph.initializer[:]
        model.graph.initializer.append(tensor)
        [actual] = outputs_of(tool, saved(model, tmp_path), array)
        np.testing.assert_allclose(actual, array.astype("f4") @ weight.astype("f4"), atol=1e-5)


@pytest.mark.parametrize("one_file", [True, False])
def test_external_data_is_read(tool, tmp_path, one_file):
    options = {"save_as_external_data": True, "all_tensors_to_one_file": one_file, "size_threshold": 0}
    check_parity(tool, saved(small_network(), tmp_path, location="wéights.bin", **options), (1, 3, 4, 5))


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("../other.bin", "is outside the model's folder"),
        ("inner/../../other.bin", "is outside the model's folder"),
        ("{folder}/other.bin", "is outside the model's folder"),
        ("link.bin", "is a link that leads outside the model's folder"),
        ("missing.bin", "cannot open its data file"),
        ("short.bin", "is cut short"),
        ("inner", "is not a plain file"),
    ],
)
def test_external_data_stays_in_the_models_folder(tool, tmp_path, location, cause):
    folder = tmp_path / "model"
    (folder / "inner").mkdir(parents=True)
    (tmp_path / "other.bin").write_bytes(bytes(16))
    (folder / "short.bin").write_bytes(bytes(15))
    (folder / "link.bin").symlink_to(tmp_path / "other.bin")
    model = model_of("g (float[N,4] image) => (float[N,4] y) { y = Add(image, w) }")
    tensor = model.graph.initializer.add(name="w", dims=[4], data_type=1, data_location=onnx.TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value=location.format(folder=tmp_path))
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    assert cause in tool.error("plan", folder / "model.onnx")


def test_all_that_is_missing_is_listed_at_once(tool, tmp_path):
    text = """g (float[1,1,4,4] image) => (float[1,1,4,4] y) {
        a = Asin(image)
        b = Asin(a)
        c = Swish<alpha=2.0>(b)
        y = com.example.Blur(c)
    }"""
    error = tool.error("plan", saved(model_of(text, 20), tmp_path))
    for lack in ('Asin (at "a" and 1 more)', "Swish with alpha=2", "com.example.Blur"):
        assert lack in error


def test_wrong_inputs_and_flags_are_named(tool, tmp_path, scan):
    path = saved(small_network(), tmp_path)
    np.save(tmp_path / "grey.npy", np.zeros((1, 1, 4, 4)))
    run = ["run", path, tmp_path / "grey.npy"]
    assert 'its input "image" is [?, 3, ?, ?], got [1, 1, 4, 4]' in tool.error(*run, "--out", tmp_path)
    assert 'got 2 input files, and it takes 1: "image"' in tool.error(*run, run[-1], "--out", tmp_path)
    assert "give --shape" in tool.error("plan", path, status=2)
    summed = saved(
        model_of(
            "g (float[N,3] image) => (float[N,3] y) <int64 one={1}> "
            "{ a = Mul(image, w) b = MatMul(a, v) y = CumSum(b, one) }",
            w=(3,),
            v=(3, 3),
        ),
        tmp_path,
    )
    assert 'layer "y" (scan) has no backward function' in tool.error("plan", summed, "--shape", "1x3", "--train")
    assert "are for an ONNX model" in tool.error("read", scan, "--height", 48, status=2)
    assert "need --detector" in tool.error("read", scan, "--max-side", 800, status=2)
    path.write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "Git LFS pointer" in tool.error("read", scan, "--model", path)


def test_the_face_detector_matches_onnx_runtime(tool, public_data, tmp_path):
    (tmp_path / "model.onnx").symlink_to((public_data / "models/ultraface/version-slim-320.onnx").resolve())
    array = RANDOM.uniform(-1, 1, (1, 3, 240, 320)).astype("f4")
    expected = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"input": array})
    for actual, wanted in zip(outputs_of(tool, tmp_path / "model.onnx", array), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, atol=1e-3)
