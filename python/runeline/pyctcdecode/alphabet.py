"""Labels in pyctcdecode's normal form, in which the blank is the empty string."""

import json
from collections.abc import Sequence

BPE_TOKEN = "▁"
UNK_TOKEN = "⁇"
UNK_BPE_TOKEN = "▁⁇▁"


class Alphabet:
    def __init__(self, labels: Sequence[str], is_bpe: bool) -> None:
        self._labels = list(labels)
        self.is_bpe = is_bpe

    @property
    def labels(self) -> list[str]:
        return list(self._labels)

    @classmethod
    def build_alphabet(cls, labels: Sequence[str]) -> "Alphabet":
        """The blank is "", a padding token or among characters "_". Without any, it is a further, last class."""
        if len(set(labels)) < len(labels):
            raise ValueError(
                f"the label {next(label for label in labels if labels.count(label) > 1)!r} is listed twice"
            )
        marks_continuations = any(label.startswith("##") for label in labels)
        is_bpe = marks_continuations or any(label.startswith(BPE_TOKEN) for label in labels)
        special = {"<pad>": "", "[pad]": ""} | dict.fromkeys(["<unk>", "[unk]"], UNK_BPE_TOKEN if is_bpe else UNK_TOKEN)
        normal = [special.get(label.lower(), _as_piece(label) if marks_continuations else label) for label in labels]
        for stand_in, meaning in [] if is_bpe else [("|", " "), ("_", "")]:
            if meaning not in normal:
                normal = [meaning if label == stand_in else label for label in normal]
        return cls(normal if "" in normal else [*normal, ""], is_bpe)

    def dumps(self) -> str:
        return json.dumps({"labels": self._labels, "is_bpe": self.is_bpe})

    @classmethod
    def loads(cls, s: str) -> "Alphabet":
        fields = json.loads(s)
        if not isinstance(fields, dict) or fields.keys() != {"labels", "is_bpe"}:
            raise ValueError('a saved alphabet is a JSON object of "labels" and "is_bpe"')
        return cls(fields["labels"], fields["is_bpe"])


def _as_piece(label: str) -> str:
    """From WordPiece's marks of continuations to SentencePiece's of beginnings."""
    is_special = len(label) > 2 and label[0] in "<[" and label[-1] in ">]"
    if label.startswith("##") or is_special or label in ("", BPE_TOKEN, UNK_BPE_TOKEN):
        return label.removeprefix("##")
    return BPE_TOKEN + label
