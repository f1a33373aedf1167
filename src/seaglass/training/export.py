"""Torch networks to model files, and back for fine-tuning."""

import hashlib
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from seaglass.core.errors import FileError
from seaglass.core.files import write_whole
from seaglass.models.card import METADATA_KEY, Card


def card_path(model: Path) -> Path:
    return model.with_suffix(".card.json")


def save_model(
    network: nn.Module,
    example: Mapping[str, Tensor],
    card: Card,
    output: Path,
    overwrite: bool,
    dynamic_shapes: dict[str, Any] | None = None,
) -> None:
    """Write ONNX with the card inside, and beside it the card with the file's SHA-256."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            kwargs=dict(example),
            dynamic_shapes=dynamic_shapes,
            opset_version=18,
            optimize=False,  # it would fold weights away that fine-tuning needs
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes the source line, with its path on this machine, of every node.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    onnx.helper.set_model_props(model, {METADATA_KEY: card.to_json()})
    content = model.SerializeToString()
    write_whole(output, content, overwrite=overwrite)
    described = card.to_json(sha256=hashlib.sha256(content).hexdigest())
    write_whole(card_path(output), described.encode(), overwrite=overwrite)


def load_weights(network: nn.Module, path: Path) -> None:
    """Fill `network` from a model file, whose initialisers keep torch's parameter names."""
    graph = onnx.load_model_from_string(path.read_bytes()).graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            if name not in stored or tuple(stored[name].dims) != parameter.shape:
                raise FileError(path, f"has no weights that fit {name}.")
            parameter.copy_(torch.tensor(onnx.numpy_helper.to_array(stored[name])))
