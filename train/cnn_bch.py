"""Trains the fingerprint network of the scheme cnn-bch. models/finger/cnn/network.md is its card.

With no arguments it rebuilds the shipped network from synthetic fingers. With DIR and FILE it follows the paper: it
tunes that network on the first five images of each DIR/<subject>, and writes FILE, which must never be shipped.
"""

import math
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import kit
import torch
from torch import Tensor, nn
from torch.nn import functional

SHIPPED = kit.ROOT / "models/finger/cnn/network.onnx"
DUMP = "./models/finger/cnn/dump"
SEED, FIRST_FINGER, FINGERS = 1, 1_000_000, 1200
BATCH, TWIN_STEPS, NATURAL_STEPS, PAPER_STEPS = 96, 6000, 1400, 300
GROUP = 12  # similar fingers in a batch

# These match models/finger/cnn/dump and its region package.
PLANES, DUMPED_SIDE, UNIT, TOUCHES, ENROLLED = 7, 72, 40, 4, 5
SIDE, STEP, FEATURES = 28, 2, 1024
WIDTH = 128  # of the embedding

# Two embeddings at an angle a differ in a/pi of their bits, so BCH(2047,133) reaches down to a cosine of 0.847.
GENUINE, IMPOSTOR, SHARPNESS = 0.85, 0.47, 12


def stage(inputs: int, outputs: int, size: int, stride: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


class Network(nn.Module):
    """Five convolutions and a centred embedding, which fixed random directions spread over the features."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(
            *stage(PLANES, 32, 4, 2),
            *stage(32, 32, 3, 1),
            *stage(32, 64, 3, 2),
            *stage(64, 64, 3, 1),
            *stage(64, 96, 3, 2),
            nn.Flatten(),
            nn.Linear(96 * 4 * 4, WIDTH, bias=False),
            nn.BatchNorm1d(WIDTH, affine=False),
        )
        bases = [torch.linalg.qr(torch.randn(WIDTH, WIDTH))[0] for _ in range(2 * FEATURES // WIDTH)]
        self.register_buffer("spread", torch.cat(bases, 1))

    def forward(self, crops: Tensor) -> Tensor:
        # A feature's sign and size come from two directions, so that both Gray bits are balanced and as stable.
        values = functional.normalize(self.embed(crops)) @ self.spread
        return values[:, :FEATURES].sign() * values[:, FEATURES:].exp()


def swell(count: int, knots: int) -> Tensor:
    """Return smooth random planes with a deviation near 1."""
    return functional.interpolate(torch.randn(count, 1, knots, knots), SIDE, mode="bilinear", align_corners=True)[:, 0]


def gauss(count: int) -> Tensor:
    return torch.randn(count, 1, 1)


def twice(values: Tensor) -> Tensor:
    return torch.cat([values, values])


def signs(count: int) -> Tensor:
    """Return planes of 1 and -1, in patches of a few ridges."""
    return (swell(count, 8) - 0.2).sign()


def turn(radians: Tensor) -> Tensor:
    return torch.complex(radians.cos(), radians.sin())


AXIS = (torch.arange(SIDE) - (SIDE - 1) / 2) * STEP
GRID = torch.complex(*torch.meshgrid(AXIS, AXIS, indexing="xy"))


def cut(crops: Tensor, chosen: Tensor, points: Tensor, angle: Tensor, wear: Tensor) -> Tensor:
    """Read crops at complex points, as a careless touch might show them. Return flow, spiral and bend as complex."""
    count = len(chosen)
    points = points * turn(angle) + 0.8 * torch.complex(gauss(count), gauss(count))
    points = points + 0.5 * torch.complex(swell(count, 3), swell(count, 3))
    x, y = ((part + DUMPED_SIDE / 2).long().clamp(0, DUMPED_SIDE - 1) for part in (points.real, points.imag))
    cells = ((chosen[:, None, None] * DUMPED_SIDE + y) * DUMPED_SIDE + x).flatten()
    values = crops.view(-1, 6).index_select(0, cells).view(count, SIDE, SIDE, 3, 2).float() / UNIT
    # Real touches often end near the core, and have faint patches.
    edge = (GRID * turn(7 * gauss(count))).real + 2 * swell(count, 4) + 6 + 50 * torch.rand(count, 1, 1)
    shown = (edge / 5).clamp(0, 1) * (1.3 + 0.35 * wear * swell(count, 6)).clamp(0, 1)
    back = turn(-angle) * shown
    fields = torch.view_as_complex(values)
    # Their creases and dry breaks also add false detail, which lies across the ridges as true detail does.
    across = wear * fields[..., 0].sqrt() * (0.3 + 0.3 * swell(count, 4) + 0.2 * gauss(count)).clamp(0, 1)
    fields[..., 1:] += torch.stack([across * swell(count, 14), across * swell(count, 14)], -1)
    return fields * torch.stack([back * turn(0.12 * wear * swell(count, 7) - angle), back, back], -1)


def planes(fields: Tensor) -> Tensor:
    parts = torch.view_as_real(fields).flatten(3)
    clarity = (parts[..., :1].square() + parts[..., 1:2].square()).sqrt()
    return torch.cat([parts, clarity], -1).permute(0, 3, 1, 2)


def pairs(crops: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Choose two touches of each of count fingers."""
    fingers, touches = crops.shape[:2]
    finger, first = torch.randperm(fingers)[:count] * touches, torch.randint(touches, (count,))
    return finger + first, finger + (first + torch.randint(1, touches, (count,))) % touches


def bent(count: int) -> Tensor:
    """Return crops' points, moved so far that a finger becomes another."""
    stretch = 0.05 * torch.complex(gauss(count), gauss(count))
    points = GRID * (1 + 0.06 * gauss(count)) + GRID.conj() * stretch + torch.complex(gauss(count), gauss(count))
    return points + 1.2 * torch.complex(swell(count, 4), swell(count, 4))


def mirror(views: list[Tensor], chosen: Tensor) -> Tensor:
    """Return the views' planes, with the chosen fingers mirrored, which also reverses their spirals."""
    flipped = [torch.where(chosen[..., None], v.flip(2).conj() * torch.tensor([1, 1, -1]), v) for v in views]
    return planes(torch.cat(flipped))


def twins(crops: Tensor) -> Tensor:
    """Return two worn touches of invented fingers, each of which has a twin with the same flow and other detail.

    Real fingers often share a flow, so it must not be enough.
    """
    n = BATCH // 2
    points, lean, mirrored = twice(bent(n)), twice(0.15 * gauss(n)), twice(gauss(n) > 0)
    spiral, bend = ((3 * swell(n, 3)).clamp(-1, 1) + 0j for _ in range(2))
    flow = turn(twice(0.08 * swell(n, 4)))
    change = torch.stack([flow, torch.cat([spiral, spiral * signs(n)]), torch.cat([bend, bend * signs(n)])], -1)
    views = [cut(crops, twice(c), points, lean + 0.035 * gauss(2 * n), torch.ones(1)) for c in pairs(crops, n)]
    return mirror([view * change for view in views], mirrored)


def neighbours(crops: Tensor) -> Tensor:
    """Return, for each finger, those whose flow is most like its own."""
    flows = functional.normalize(crops[:, :, 12:60:4, 12:60:4, :2].float().mean(1).flatten(1))
    return (flows @ flows.T).topk(2 * GROUP).indices


def natural(crops: Tensor, alike: Tensor) -> Tensor:
    """Return two touches, clean or worn, of groups of similar fingers. Twins alone would leave these too near."""
    groups = BATCH // GROUP
    fingers = alike[torch.randperm(len(alike))[:groups]][:, torch.randperm(2 * GROUP)[:GROUP]].flatten()
    points, lean, side = (x.repeat_interleave(GROUP, 0) for x in (bent(groups), 0.15 * gauss(groups), gauss(groups)))
    touches = torch.rand(TOUCHES, BATCH).argsort(0)[:2] + fingers * TOUCHES
    wear = (0.3 + 0.5 * torch.randn(2, BATCH, 1, 1)).clamp(0, 1)
    views = [cut(crops, touches[i], points, lean + 0.035 * gauss(BATCH), wear[i]) for i in range(2)]
    return mirror(views, side > 0)


def rotated(crops: Tensor) -> Tensor:
    """Return two images of each finger, at any of the paper's nine angles."""
    n = min(len(crops), BATCH)
    angles = torch.randint(-4, 5, (2 * n, 1, 1)) * math.radians(6)
    return planes(cut(crops, torch.cat(pairs(crops, n)), GRID, angles, torch.rand(2 * n, 1, 1)))


def fit(net: Network, draw: Callable[[], Tensor], steps: int, rate: float) -> None:
    """Pull each pair inside the code's radius, and push every other finger well outside it."""
    net.to(memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(net.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
    for step in range(steps):
        with torch.autocast("cpu", torch.bfloat16):
            embedded = net.embed(draw())
        first, second = functional.normalize(embedded.float()).chunk(2)
        cosines = first @ second.T
        genuine, impostor = cosines.diagonal(), cosines - 4 * torch.eye(len(cosines))
        pull = functional.softplus(SHARPNESS * (GENUINE - genuine))
        push = functional.softplus((SHARPNESS * (impostor - IMPOSTOR)).logsumexp(1))
        optimiser.zero_grad()
        (pull + push).mean().backward()
        optimiser.step()
        schedule.step()
        if step % 100 == 99:
            print(f"step {step + 1}: genuine {genuine.median():.3f}, nearest impostor {impostor.amax(1).median():.3f}")


def load(arguments: list[str], touches: int) -> Tensor:
    crops = kit.dumped([DUMP, *arguments], torch.int8, -1, touches, PLANES, DUMPED_SIDE, DUMPED_SIDE)
    return crops[:, :, :6].permute(0, 1, 3, 4, 2).contiguous()


def train(origin: Path | None, draw: Callable[[], Tensor], steps: int, rate: float, path: Path) -> None:
    kit.start(SEED)
    net = Network()
    if origin:
        net.load_state_dict(net.state_dict() | kit.weights(origin))
    fit(net, draw, steps, rate)
    kit.export(net, torch.zeros(1, PLANES, SIDE, SIDE), path)


def main(arguments: list[str]) -> None:
    if not arguments:
        crops = load([str(FIRST_FINGER), str(FINGERS)], TOUCHES)
        alike = neighbours(crops)
        with tempfile.TemporaryDirectory() as folder:
            first = Path(folder, "twins.onnx")
            train(None, lambda: twins(crops), TWIN_STEPS, 4e-3, first)
            train(first, lambda: natural(crops, alike), NATURAL_STEPS, 1.5e-3, SHIPPED)
    elif len(arguments) == 2 and Path(arguments[1]).resolve() != SHIPPED:
        crops = load([str(Path(arguments[0]).resolve())], ENROLLED)
        train(SHIPPED, lambda: rotated(crops), PAPER_STEPS, 1e-3, Path(arguments[1]))
    else:
        raise SystemExit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
