import jax
import numpy as np
import pytest
from safetensors.numpy import save_file

from realgap import InputError
from realgap.deployment.tracing.graph import Graph, Value
from realgap.vision.backbone import Backbone
from realgap.vision.locating.eye import Eye, model_of, session
from realgap.vision.locating.network import Network


@pytest.mark.parametrize("pretrained", [True, False])
def test_onnx_computes_what_was_trained(pretrained):
    rng, eye = np.random.default_rng(0), Eye(Backbone.load() if pretrained else None, 0.7)
    pictures = rng.integers(256, size=(2, 48, 80, 3))
    network = Network.fresh(eye, eye(pictures), 0)
    answer = network.applied(Value(Graph(), "pictures"))
    exported = session(model_of(answer._asdict())).run(None, {"pictures": pictures.astype("f")})
    trained = jax.jit(network.answers)(network.layers, eye(pictures))
    for one, other in zip(exported, trained, strict=True):
        # Training sees the features rounded to bytes.
        assert np.std(one - other) < 0.06 * np.std(one - one.mean(axis=(0, 1, 2)))


def test_a_file_that_is_no_backbone_is_named(tmp_path):
    (tmp_path / "model.safetensors").write_text("weights")
    with pytest.raises(InputError, match=r"model\.safetensors: cannot be read"):
        Backbone.load(str(tmp_path))
    save_file({"encoder": np.zeros(3)}, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="not a ResNet-18"):
        Backbone.load(str(tmp_path))
