"""ImageNet weights that training starts from, downloaded once from the Hugging Face hub."""

from huggingface_hub import constants, hf_hub_download
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.utils import fuse_conv_bn_weights

from hazecli.errors import UsageError
from hazecli.nets.photo.mobilenet import STAGES

MOBILENET = "timm/mobilenetv3_small_100.lamb_in1k"
NORM_EPSILON = 1e-5
LONGEST_WAIT = 86_400  # seconds. Users of a hub mirror set HF_HUB_ETAG_TIMEOUT to years, which overflows the client


def hub_weights(repository: str, needed_by: str) -> dict[str, Tensor]:
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)  # it overrides any argument
    try:
        return load_file(hf_hub_download(repository, "model.safetensors"))
    except OSError as error:
        raise UsageError(f"{needed_by} needs {repository} from huggingface.co: {error}") from error


def mobilenet_weights() -> dict[str, Tensor]:
    """The state of our `MobileNet`: the published one's first stages, with each batch normalization folded in."""
    published, state = hub_weights(MOBILENET, "a model that is `recognizing`, trained from scratch,"), {}

    def take(ours: str, convolution: str, norm: str | None = None) -> None:
        weight = published[f"{convolution}.weight"]
        if norm is None:
            bias = published[f"{convolution}.bias"]
        else:
            mean, variance, scale, shift = (
                published[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
            )
            weight, bias = fuse_conv_bn_weights(weight, None, mean, variance, NORM_EPSILON, scale, shift)
        state.update({f"{ours}.weight": weight, f"{ours}.bias": bias})

    take("stem", "conv_stem", "bn1")
    for place, shape in ((f"{s}.{n}", shape) for s, stage in enumerate(STAGES) for n, shape in enumerate(stage)):
        layers = {"expand": "conv_pw", "depthwise": "conv_dw", "project": "conv_pwl"}
        if f"blocks.{place}.conv_pwl.weight" not in published:  # the first block does not expand
            layers = {"depthwise": "conv_dw", "project": "conv_pw"}
        for n, (ours, theirs) in enumerate(layers.items(), 1):
            take(f"stages.{place}.{ours}", f"blocks.{place}.{theirs}", f"blocks.{place}.bn{n}")
        if shape.squeezed:
            take(f"stages.{place}.squeeze", f"blocks.{place}.se.conv_reduce")
            take(f"stages.{place}.excite", f"blocks.{place}.se.conv_expand")
    return state
