"""Trains the networks of the scheme deep-hash. models/deephash/networks.md is their card."""

import struct
from collections.abc import Callable, Iterable

import irises
import kit
import torch
from torch import Tensor, nn
from torch.nn import functional

SHIPPED = kit.ROOT / "models/deephash"
SEED, BATCH = 1, 64
IRIS_STEPS, STAGE_STEPS, TUNING_STEPS = 600, 80, 100

# These match models/deephash and protect/sketch.
FACE, IRIS, FUSED, HASH = 127, 128, 256, 1024

BANDWIDTHS = (1, 2, 4, 8, 16)  # of the hashing layer's tanh, stage by stage
SHARPNESS = 10  # turns a cosine into a logit
# Drawn eyes are steadier than real ones. Without this much more noise, fusion leans on the iris, which then opens alone.
IRIS_NOISE = 0.5


def around(planes: Tensor, cols: int) -> Tensor:
    """Pad each end of a strip with the other."""
    return torch.cat([planes[..., -cols:], planes, planes[..., :cols]], -1)


def local_mean(values: Tensor, mask: Tensor, rows: int, cols: int) -> Tensor:
    """Average what shows within that many cells."""
    along = functional.avg_pool2d(around(torch.cat([values * mask, mask], 1), cols), (1, 2 * cols + 1), 1)
    sums = functional.avg_pool2d(along, (2 * rows + 1, 1), 1, (rows, 0))
    return sums[:, :1] / (sums[:, 1:] + 1e-6)


class IrisNetwork(nn.Module):
    """Three convolutions. They have no bias and tanh is odd, so the lids' shape alone gives no features."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(1, 8, (3, 7), 1, (1, 0), bias=False)
        self.second = nn.Conv2d(8, 16, (3, 5), 2, (1, 0), bias=False)
        self.third = nn.Conv2d(16, IRIS // (irises.COLS // 4), (irises.ROWS // 2, 7), (1, 2), bias=False)

    def describe(self, small: Tensor) -> Tensor:
        level, mask = (small[:, :1] + 8).log(), small[:, 1:]
        detail = level - local_mean(level, mask, 0, 6)
        detail = (detail / (local_mean(detail * detail, mask, 2, 8) + 1e-5).sqrt()).clamp(-2, 2) * mask
        hidden = self.first(around(detail, 3)).tanh()
        hidden = self.second(around(hidden, 2)).tanh()
        return functional.normalize(self.third(around(hidden, 3)).tanh().flatten(1))

    def forward(self, strips: Tensor) -> Tensor:
        """Take grey levels and their mask, as batch x 2 x 64 x 512."""
        grey, mask = (functional.avg_pool2d(p, 4) for p in (strips[:, :1] * strips[:, 1:], strips[:, 1:]))
        return self.describe(torch.cat([grey / (mask + 1e-6), mask], 1))


class Joint(nn.Module):
    """A fusion layer, and a hashing layer up to its tanh. Both take values of unit variance."""

    def __init__(self, name: str, weights: tuple[float, float, float]) -> None:
        super().__init__()
        self.name, self.weights = name, weights
        self.fusion, self.hashing = nn.Linear(FACE + IRIS, FUSED), nn.Linear(FUSED, HASH, bias=False)
        nn.init.orthogonal_(self.fusion.weight)
        nn.init.zeros_(self.fusion.bias)
        nn.init.orthogonal_(self.hashing.weight, (HASH / FUSED) ** 0.5)

    def fuse(self, face: Tensor, iris: Tensor) -> Tensor:
        return self.fusion(torch.cat([face, iris], 1))

    def layers(self) -> list[nn.Linear]:
        return [self.fusion, self.hashing]

    def loss(self, face: Tensor, iris: Tensor, bandwidth: float) -> Tensor:
        """Weigh classification, nearness to -1 or 1, and balance."""
        values = self.hashing(self.fuse(face * FACE**0.5, iris * IRIS**0.5))
        code = (bandwidth * HASH**0.5 * functional.normalize(values)).tanh()
        alpha, beta, gamma = self.weights
        return alpha * classify(code) - beta * code.square().mean() + gamma * code.mean(1).square().mean()


class Bilinear(Joint):
    """Each fused value is a weighted sum, of rank one, over the outer product of (face, 1) and (iris, 1)."""

    def __init__(self, name: str, weights: tuple[float, float, float]) -> None:
        super().__init__(name, weights)
        self.face, self.iris = nn.Linear(FACE, FUSED), nn.Linear(IRIS, FUSED)
        for layer, part in zip((self.face, self.iris), self.fusion.weight.split([FACE, IRIS], 1), strict=True):
            layer.weight.data = part.detach().clone()
            nn.init.ones_(layer.bias)
        del self.fusion

    def fuse(self, face: Tensor, iris: Tensor) -> Tensor:
        return self.face(face) * self.iris(iris) - self.face.bias * self.iris.bias

    def layers(self) -> list[nn.Linear]:
        return [self.face, self.iris, self.hashing]


def classify(codes: Tensor) -> Tensor:
    """Softmax over a batch's people. All are new, so one capture of each is the class's weights for the other."""
    first, second = functional.normalize(codes).chunk(2)
    return functional.cross_entropy(SHARPNESS * first @ second.T, torch.arange(len(first)))


def eyes(net: IrisNetwork) -> Tensor:
    """Return the features of two captures of each of BATCH new irises."""
    return net.describe(irises.capture(irises.patterns(BATCH).repeat(2, 1, 1)))


def faces() -> Tensor:
    """Stand in for the face model, whose vectors are white: two of each new face, at a cosine of 0.55 to 0.85."""
    cosine = 0.55 + 0.3 * torch.rand(BATCH, 1)
    both = cosine.sqrt() * torch.randn(BATCH, FACE) + (1 - cosine).sqrt() * torch.randn(2, BATCH, FACE)
    return functional.normalize(both.flatten(0, 1))


def fit(name: str, weights: Iterable[Tensor], loss: Callable[[int], Tensor], steps: int, rate: float) -> None:
    optimiser = torch.optim.AdamW(weights, rate)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
    for step in range(steps):
        optimiser.zero_grad()
        (value := loss(step)).backward()
        optimiser.step()
        schedule.step()
        if step % 100 == 99:
            print(f"{name}, step {step + 1}: loss {value.item():.3f}", flush=True)


def packed(layer: nn.Linear) -> bytes:
    """Return a layer as internal/vec's Affine.Pack would."""
    data = struct.pack("<II", *layer.weight.shape)
    offsets = [0.0] * layer.out_features if layer.bias is None else layer.bias.tolist()
    for row, offset in zip(layer.weight.detach(), offsets, strict=True):
        step = row.abs().max() / 127
        data += struct.pack(f"<ff{len(row)}b", offset, step, *(row / step).round().int().tolist())
    return data


def main() -> None:
    kit.start(SEED)
    net = IrisNetwork()
    fit("iris", net.parameters(), lambda _: classify(eyes(net)), IRIS_STEPS, 1e-2)

    # The losses' weights are the paper's.
    joints = nn.ModuleList([Joint("concatenated", (8, 2, 2)), Bilinear("bilinear", (6, 4, 2))])

    def loss(iris: Tensor, bandwidth: float) -> Tensor:
        iris = functional.normalize(iris + IRIS_NOISE * functional.normalize(torch.randn_like(iris)))
        return torch.stack([joint.loss(faces(), iris, bandwidth) for joint in joints]).sum()

    def frozen(step: int) -> Tensor:
        with torch.no_grad():
            iris = eyes(net)
        return loss(iris, BANDWIDTHS[step // STAGE_STEPS])

    fit("joint layers", joints.parameters(), frozen, STAGE_STEPS * len(BANDWIDTHS), 5e-4)
    everything = [*net.parameters(), *joints.parameters()]
    fit("end to end", everything, lambda _: loss(eyes(net), BANDWIDTHS[-1]), TUNING_STEPS, 1e-4)

    kit.export(net, torch.ones(1, 2, 4 * irises.ROWS, 4 * irises.COLS), SHIPPED / "iris.onnx")
    for joint in joints:
        (SHIPPED / f"{joint.name}.bin").write_bytes(b"".join(packed(layer) for layer in joint.layers()))


if __name__ == "__main__":
    main()
