"""Encodes the pixels of one cell. It is trained with the rest, from actions or rewards alone.

A plain convolutional network learns each look by heart, and then fails on an object that was never
a target. So three narrow pathways each see one aspect of a picture. None is told what to find.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import affine_grid, avg_pool2d, grid_sample

_CHANNELS = 16
_AMOUNTS, _COLOURS, _FORMS = 1, 6, 9
_PATHWAY_SIZES = (_AMOUNTS, _COLOURS, _FORMS)
FEATURES = sum(_PATHWAY_SIZES)

# In training, each pathway's input is disturbed in the ways that it is meant to ignore.
_SHIFT = 1
_SLIGHT_TINT, _STRONG_TINT = 0.02, 0.25
_ZOOM = 0.35
_CONTRAST = 0.2

_NOISE = 0.1
_STEEPNESS = 3.0
"""Noise before a steep tanh drives a feature to its two ends, where small differences vanish."""
_AMOUNT_SCALE, _SATURATED_SCALE = 2.0, 0.5
_PATHWAY_REACH = (8.0, 1.0, 1.0)
"""The relative size of each pathway's features. An amount reaches about 4, and the others 0.5."""


class Eye(nn.Module):
    """Maps the pixels of cells, `[look, height, width, 3]` bytes, to `[look, FEATURES]`."""

    def __init__(self) -> None:
        super().__init__()
        # The first two pathways judge each pixel alone. One averages, and one takes the maximum.
        self.amount = _pixelwise(_AMOUNTS)
        self.colour = _pixelwise(_COLOURS)
        # The third sees the pixels' arrangement, in grey.
        self.edges = nn.Sequential(
            nn.Conv2d(1, _CHANNELS, 4, stride=2),
            nn.ReLU(),
            nn.Conv2d(_CHANNELS, 2 * _CHANNELS, 3),
            nn.ReLU(),
        )
        self.form = nn.Linear(4 * _CHANNELS, _FORMS)
        self.norm = nn.BatchNorm1d(FEATURES, affine=False)

    def forward(self, looks: Tensor) -> Tensor:
        """Return the features of each look."""
        pictures = looks.permute(0, 3, 1, 2) / 127.5 - 1  # [look, 3, height, width], from -1 to 1
        if self.training:
            pictures = _tinted(_shifted(pictures), _SLIGHT_TINT)
        # The log-odds of an area grow more evenly with an object's side than the area does.
        amount = self.amount(3 * _pixels(pictures)).sigmoid().mean(1).logit(eps=1e-4)

        if self.training:
            pictures = _tinted(_zoomed(pictures), _STRONG_TINT)
        colour = self.colour(_pixels(pictures)).amax(1)

        grey = pictures.amin(1, keepdim=True)
        if self.training:
            grey = 1 + (grey - 1) * (_CONTRAST * torch.randn_like(grey[..., :1, :1])).exp()
        edges = self.edges(grey).flatten(2)  # [look, channel, place]
        form = self.form(torch.cat([edges.mean(2), edges.amax(2)], 1))

        self.norm.train(self.training and len(looks) > 1)  # A single look has no spread.
        features = self.norm(torch.cat([amount, colour, form], 1))
        amount, others = features[:, :_AMOUNTS], features[:, _AMOUNTS:]
        if self.training:
            others = others + _NOISE * torch.randn_like(others)
        saturated = (_STEEPNESS * others).tanh()
        return torch.cat([_AMOUNT_SCALE * amount, _SATURATED_SCALE * saturated], 1)


def off_pathway_weight(queries: Tensor) -> Tensor:
    """Return the L1 norm of queries, `[word, head, FEATURES]`, outside each word's main pathway.

    If a green square is never the target, "square" can learn to avoid green. A penalty on this
    number keeps each word to the one pathway that it uses most.
    """
    parts = [part.flatten(1) for part in queries.split(list(_PATHWAY_SIZES), 2)]
    lengths = torch.stack([part.norm(dim=1) for part in parts], 1)  # [word, pathway]
    main = (lengths * queries.new_tensor(_PATHWAY_REACH)).argmax(1, keepdim=True)
    norms = torch.stack([part.abs().sum(1) for part in parts], 1)
    return norms.scatter(1, main, 0).sum()


def _pixelwise(outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(3, _CHANNELS), nn.ReLU(), nn.Linear(_CHANNELS, outputs))


def _pixels(pictures: Tensor) -> Tensor:
    """Return `[look, pixel, 3]`, at half the resolution, which is enough for colours."""
    return avg_pool2d(pictures, 2).flatten(2).mT


def _shifted(pictures: Tensor) -> Tensor:
    """Shift all pictures by a random offset. A strip of some other look comes in at the edge."""
    down, right = torch.randint(-_SHIFT, _SHIFT + 1, (2,)).tolist()
    side = pictures.shape[-1]
    stays = torch.zeros(side, side, dtype=torch.bool, device=pictures.device)
    stays[max(-down, 0) : side - max(down, 0), max(-right, 0) : side - max(right, 0)] = True
    neighbours = pictures[torch.randperm(len(pictures))]
    return torch.where(stays, pictures, neighbours).roll((down, right), (2, 3))


def _tinted(pictures: Tensor, strength: float) -> Tensor:
    """Add a random colour to each picture."""
    return pictures + strength * torch.randn_like(pictures[..., :1, :1])


def _zoomed(pictures: Tensor) -> Tensor:
    """Scale each picture about its middle, by a random factor."""
    factors = (_ZOOM * (2 * torch.rand(len(pictures), 1, 1, device=pictures.device) - 1)).exp()
    transforms = factors * torch.eye(2, 3, device=pictures.device)
    points = affine_grid(transforms, list(pictures.shape), align_corners=False)
    outermost = 1 - 1 / pictures.shape[-1]  # Beyond the middle of the last pixel, it is repeated.
    return grid_sample(pictures, points.clamp(-outermost, outermost), align_corners=False)
