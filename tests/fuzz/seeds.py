"""Writes the files that each reader's fuzzing starts from: `seeds.py FOLDER`."""

import gzip
import io
import sys
from pathlib import Path

import numpy as np
import safetensors.numpy
from onnx import numpy_helper
from onnx_cases import float_cases, supported_operators

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"


def onnx_seeds():
    """ONNX's node tests, with every input but the first made a constant, and again with the first one's size open."""
    for case in float_cases():
        model = case.model
        if model.graph.node[0].op_type not in supported_operators() or not case.inputs:
            continue
        for port, value in zip(model.graph.input[1:], case.inputs[1:], strict=True):
            model.graph.initializer.append(numpy_helper.from_array(value, port.name))
        if model.ByteSize() < 4000:
            yield model.SerializeToString()
            for axis in model.graph.input[0].type.tensor_type.shape.dim:
                axis.dim_param = "open"
            yield model.SerializeToString()


def field(number, content):
    def varint(value):
        return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + varint(value // 128)

    return varint(number * 8 + 2) + varint(len(content)) + content


def caffe_layer(kind, *shapes):
    blobs = [field(5, np.ones(shape, "<f4").tobytes()) + field(7, field(1, bytes(shape))) for shape in shapes]
    names = field(1, kind.lower()) + field(2, kind) + field(3, b"x") + field(4, b"x")
    return field(100, names + b"".join(field(7, blob) for blob in blobs))


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def seeds():
    arpa = "\\data\\\nngram 1=4\nngram 2=2\n\\1-grams:\n-1 <s> -0.5\n-1 </s>\n-2 a -0.1\n-2 b\n"
    lists = ["a.png\tone two\r\n", 'file,text\na.png,"one, ""two"""\n', '{"filename": "a.png", "text": "é"}\n']
    lists += [
        "a.png one\n",
        "a.png;één\n",
        '[{"file": "a.png", "label": "x"}]',
        '{"a.png": "x"}',
        '{"file": ["a.png"], "text": ["x"]}',
        "./1_word_2.png 7\n",
        "9 9 a.png 1,2\n",
    ]
    normalised = caffe_layer(b"BatchNorm", [2], [2], [1]) + caffe_layer(b"Scale", [2], [2])
    alphabets = [
        "a\n \né\n",
        'Title of it\nsymbol,id\na,1\n",",2\n',
        "| 90\na 5\n",
        "<blk> 0\n▁a 1\n<0xC3> 2\n",
        "a, b, c",
    ]
    alphabets += ['{"<pad>": 0, "Ġa": 1, "b</w>": 2}', '{"model": {"vocab": [["a@@", 0]]}}', "labels:\n  - a\n  - ~\n"]
    pieces = b"".join(field(1, field(1, text.encode()) + b"\x15\0\0\0\0") for text in ("<unk>", "▁a"))
    return {
        "alphabet": [*map(str.encode, alphabets), pieces],
        "image": [path.read_bytes() for path in sorted(FIXTURES.glob("run-length-*.bmp"))] + [b"P2 2 1 65535 7 9\n"],
        "kenlm": [path.read_bytes() for path in sorted(FIXTURES.glob("kenlm/*.bin"))],
        "arpa": [
            f"{arpa}\\2-grams:\n-1 <s> a\n-1 a b\n\\end\\\n".encode(),
            gzip.compress(f"{arpa}\\2-grams:\n-1 <s> a\n-1 a b\n\\end\\\n".encode()),
            (FIXTURES / "ngrams-1.compact").read_bytes(),
        ],
        "caffemodel": [
            caffe_layer(b"Convolution", [2, 1, 3, 3], [2]) + normalised,
            caffe_layer(b"InnerProduct", [2, 3]),
        ],
        "labels": [text.encode(encoding) for text in lists for encoding in ("utf-8", "utf-8-sig", "utf-16")],
        "npy": [npy(np.ones((2, 3), kind, order)) for kind in ("<f4", ">f8", "<f2", "u1") for order in "CF"],
        "onnx": onnx_seeds(),
        "pattern": [b"[A-Z]{2}[0-9]{5}", "([^0-8]|é+)(-\\d){1,3}.*\\s?".encode()],
        "safetensors": [
            (FIXTURES / "format-1.safetensors").read_bytes(),
            safetensors.numpy.save({"module.a": np.ones((2, 3), np.float16), "module.b": np.ones((), np.int64)}),
        ],
        "words": [text.encode() for text in ('word,weight\na-b,2\n"a, B","2,5"\n', "天气 9\n天 3\n", "a, é;09\n")],
    }


if __name__ == "__main__":
    for reader, files in seeds().items():
        folder = Path(sys.argv[1]) / reader
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(files):
            (folder / f"seed-{number}").write_bytes(content)
