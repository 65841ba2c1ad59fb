"""What every training script needs: a repeatable start, samples from Go, and an ONNX file."""

import io
import subprocess
import warnings
from pathlib import Path

import onnx
import torch
from onnx import helper, numpy_helper

ROOT = Path(__file__).resolve().parent.parent
MAX_BYTES = 5_000_000
OPSET = 17


def start(seed: int) -> None:
    """Make a run repeat exactly on one kind of processor. More threads would reorder sums."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    torch.use_deterministic_algorithms(True)


def dumped(command: list[str], dtype: torch.dtype, *shape: int) -> torch.Tensor:
    """Return the raw little-endian values that `go run COMMAND` prints. One side of the shape may be -1."""
    output = subprocess.run(["go", "run", *command], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    return torch.frombuffer(bytearray(output), dtype=dtype).reshape(shape)


def export(net: torch.nn.Module, example: torch.Tensor, path: Path) -> None:
    """Write a network from "input" to "output" for any batch size, with its weights stored as float16."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            net.eval(),
            (example,),
            file,
            input_names=["input"],
            output_names=["output"],
            dynamic_axes={"input": {0: "batch"}, "output": {0: "batch"}},
            opset_version=OPSET,
            do_constant_folding=False,  # so that the weights keep their names
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT:
            name = weight.name
            weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight).astype("float16"), name + ":half"))
            model.graph.node.insert(0, helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
    onnx.checker.check_model(model)
    if model.ByteSize() >= MAX_BYTES:
        raise SystemExit(f"{path} would take {model.ByteSize()} bytes: a network must be under {MAX_BYTES}")
    onnx.save(model, path)


def weights(path: Path) -> dict[str, torch.Tensor]:
    """Return the weights that export wrote, under their names in the network's state_dict."""
    stored = onnx.load(path).graph.initializer
    return {w.name.removesuffix(":half"): torch.tensor(numpy_helper.to_array(w)).float() for w in stored}
