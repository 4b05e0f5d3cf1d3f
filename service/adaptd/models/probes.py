"""One made-up item of each modality, on which int8 layers are calibrated instead of on users'."""

import torch
import torch.nn.functional as F
from torch import Tensor

TEXT = (
    b"The parcel came on Tuesday, two days late, and I wasn't happy: why does a $25 kettle leak? "
    b"Still, the staff were wonderful! Markets fell 3% in Tokyo after the minister resigned. She "
    b"scored twice in the final, and the crowd sang until midnight. Cells divide when proteins "
    b"signal growth; see Table 4. Please reset my password. Le train partira demain. Das Buch ist "
    b"gut."
)
# Cells on a side, and how they are enlarged: shading, edges, blobs and grain.
_LAYERS = ((3, "bilinear"), (5, "nearest"), (17, "bicubic"), (53, "bilinear"))


def image(size: int) -> Tensor:
    """uint8 [3, size, size]."""
    generator, pixels = torch.Generator().manual_seed(0), torch.zeros(1, 3, size, size)
    for cells, mode in _LAYERS:
        colour, light = (torch.randn(1, n, cells, cells, generator=generator) for n in (3, 1))
        pixels += F.interpolate(colour / 2 + light, (size, size), mode=mode) / cells**0.3
    return (128 + 64 * pixels[0]).clamp(0, 255).to(torch.uint8)
