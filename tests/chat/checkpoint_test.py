# mypy: ignore-errors
"""usage: checkpoint_test.py PROGRAM

Gives lesson 29 small model folders, whole and damaged. It needs only Python's own library.
"""

import json
import math
import random
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
CONFIG = {
    "model_type": "llama",
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "num_hidden_layers": 1,
    "vocab_size": 9,
    "max_position_embeddings": 16,
    "rope_scaling": None,
}
SHAPES = {
    "model.embed_tokens": [9, 16],
    "lm_head": [9, 16],
    "model.norm": [16],
    "model.layers.0.input_layernorm": [16],
    "model.layers.0.post_attention_layernorm": [16],
    "model.layers.0.self_attn.q_proj": [16, 16],
    "model.layers.0.self_attn.k_proj": [8, 16],
    "model.layers.0.self_attn.v_proj": [8, 16],
    "model.layers.0.self_attn.o_proj": [16, 16],
    "model.layers.0.mlp.gate_proj": [32, 16],
    "model.layers.0.mlp.up_proj": [32, 16],
    "model.layers.0.mlp.down_proj": [16, 32],
}
PACK = {
    "F32": lambda value: struct.pack("<f", value),
    "F16": lambda value: struct.pack("<e", value),
    "BF16": lambda value: struct.pack("<f", value)[2:],
    "I8": lambda value: b"\0",
}


def safetensors(shapes, dtype="BF16", first=None):
    """Each tensor's values depend on its name alone, and every type holds them exactly."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, shape in shapes.items():
        draw = random.Random(name)
        values = [draw.randint(-64, 64) / 128 for _ in range(math.prod(shape))]
        values[0] = first or values[0]
        packed = b"".join(map(PACK[dtype], values))
        offsets = [len(data), len(data) + len(packed)]
        header[f"{name}.weight"] = {"dtype": dtype, "shape": shape, "data_offsets": offsets}
        data += packed
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def run(*flags, files=None, requests=b"", **changes):
    with tempfile.TemporaryDirectory(prefix="a model ") as folder:
        usual = {"config.json": json.dumps({**CONFIG, **changes}).encode()}
        usual["model.safetensors"] = safetensors(SHAPES)
        for name, content in {**usual, **(files or {})}.items():
            if content is not None:
                Path(folder, name).write_bytes(content)
        command = [PROGRAM, "--model", folder, *(flags or ("--serve", "fused"))]
        return subprocess.run(command, input=requests, capture_output=True)


def logits(**arguments):
    result = run(requests=b"text 2 3 8 write 1 logits", **arguments)
    assert result.returncode == 0, result.stderr
    return struct.unpack("<9f", result.stdout[-36:])


class Checkpoints(unittest.TestCase):
    def refused(self, result, reason):
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertIn(reason, result.stderr.decode(errors="replace"))

    def test_real_weights_are_checked_against_the_cpu(self):
        result = run("--tokens", "2", "--variant", "plain,tuned,int8")
        self.assertEqual((result.returncode, result.stdout.count(b" pass ")), (0, 3))

    def test_types_and_shards_give_the_same_logits(self):
        expected = logits()
        self.assertEqual(len(set(expected)), 9)
        for dtype in ("F16", "F32"):
            files = {"model.safetensors": safetensors(SHAPES, dtype)}
            self.assertEqual(logits(files=files), expected)
        files = {f"{name}.safetensors": safetensors({name: SHAPES[name]}) for name in SHAPES}
        index = {"weight_map": {f"{name}.weight": f"{name}.safetensors" for name in SHAPES}}
        files["model.safetensors.index.json"] = json.dumps(index).encode()
        self.assertEqual(logits(files={**files, "model.safetensors": None}), expected)

    def test_rounding_to_bfloat16_is_announced(self):
        result = run(files={"model.safetensors": safetensors(SHAPES, "F32", first=0.1)})
        self.assertIn(b"rounded", result.stderr)
        self.assertNotIn(b"rounded", run().stderr)

    def test_a_file_cut_anywhere_is_refused(self):
        whole = safetensors(SHAPES)
        for size in (0, 7, 8, len(whole) - 1, *random.Random(1).sample(range(len(whole)), 8)):
            self.refused(run(files={"model.safetensors": whole[:size]}), "truncated")

    def test_damage_to_the_header_never_crashes(self):
        whole, draw = safetensors(SHAPES), random.Random(2)
        for _ in range(20):
            damaged = bytearray(whole)
            damaged[draw.randrange(8 + whole[0] + 256 * whole[1])] = draw.choice(b'019-"[]{,x\xff')
            self.assertIn(run(files={"model.safetensors": bytes(damaged)}).returncode, (0, 2))

    def test_bad_files(self):
        without_norm = {name: shape for name, shape in SHAPES.items() if name != "model.norm"}
        for name, content, reason in (
            ("config.json", None, "config.json: there is no such file"),
            ("config.json", b'{"model_type": "lla', "config.json: "),
            ("model.safetensors", None, "model.safetensors: there is no such file"),
            ("model.safetensors", b"version https://git-lfs.github.com", "not a safetensors"),
            ("model.safetensors", safetensors(without_norm), "lack model.norm.weight"),
            ("model.safetensors", safetensors(SHAPES, "I8"), "is of type I8"),
            ("model.safetensors", safetensors(SHAPES, first=math.inf), "an infinity or a NaN"),
        ):
            self.refused(run(files={name: content}), reason)

    def test_other_models(self):
        for changes, reason in (
            ({"model_type": "gpt2"}, 'the architecture is "gpt2"'),
            ({"rope_scaling": {"rope_type": "yarn"}}, 'unknown rotary scaling "yarn"'),
            ({"rope_scaling": {"type": "dynamic"}}, 'unknown rotary scaling "dynamic"'),
            ({"rope_parameters": {"rope_type": "longrope"}}, "unknown rotary scaling"),
            ({"rope_scaling": {"rope_type": "linear"}}, "factor must be a positive number"),
            ({"attention_bias": True}, "biases"),
            ({"hidden_act": "gelu"}, "must be silu"),
            ({"quantization_config": {"bits": 4}}, "already quantised"),
            ({"num_attention_heads": 0}, "num_attention_heads must be a positive number"),
            ({"head_dim": 256}, "up to 128"),
            ({"intermediate_size": 48}, "has the shape [32,16], but config.json implies [48,16]"),
            ({"hidden_size": 2**20, "intermediate_size": 2**20, "head_dim": 8}, "does not fit"),
        ):
            self.refused(run(**changes), reason)

    def test_texts_that_are_too_long(self):
        self.refused(run("--tokens", "17"), "this model takes 16")
        self.refused(run("--tokens", "9", model_type="mistral", sliding_window=8), "takes 8")


if __name__ == "__main__":
    unittest.main()
