"""J X and Jᵀ R. Columns are stored as rows: X is [..., columns, parameters] and R is [..., columns, points]."""

from collections.abc import Iterator
from itertools import accumulate

from .network import Array, Block, Namespace


class Factored:
    """Never multiplies the blocks out."""

    def __init__(self, xp: Namespace, blocks: list[Block]) -> None:
        self.xp, self.blocks = xp, blocks

    def split(self, x: Array) -> Iterator[Array]:
        sizes = [block.inputs.shape[-2] * block.deltas.shape[-2] for block in self.blocks]
        return (x[..., end - size : end] for size, end in zip(sizes, accumulate(sizes), strict=True))

    def times(self, x: Array) -> Array:
        first, *others = (self.block_times(*pair) for pair in zip(self.blocks, self.split(x), strict=True))
        return sum(others, first)

    def transposed_times(self, r: Array) -> Array:
        return self.xp.concatenate([self.block_transposed_times(block, r) for block in self.blocks], -1)

    @staticmethod
    def sides(block: Block) -> tuple[Array, Array, bool]:
        """The matrix product takes the longer factor, so that what it leaves to element-wise work is small."""
        swapped = block.inputs.shape[-2] > block.deltas.shape[-2] + 1
        return (block.deltas, block.inputs, True) if swapped else (block.inputs, block.deltas, False)

    @staticmethod
    def product(a: Array, b: Array) -> Array:
        return a @ b

    @staticmethod
    def contract(partial: Array, short: Array) -> Array:
        return (partial * short).sum(-2)

    def block_times(self, block: Block, x: Array) -> Array:
        short, long, swapped = self.sides(block)
        matrices = x.reshape(*x.shape[:-1], block.inputs.shape[-2], -1)
        partial = self.product((matrices.mT if swapped else matrices).reshape(*x.shape[:-2], -1, long.shape[-2]), long)
        return self.contract(partial.reshape(*x.shape[:-1], *short.shape[-2:]), short[..., None, :, :])

    def block_transposed_times(self, block: Block, r: Array) -> Array:
        short, long, swapped = self.sides(block)
        weighted = (r[..., None, :] * short[..., None, :, :]).reshape(*r.shape[:-2], -1, r.shape[-1])
        matrices = self.product(weighted, long.mT).reshape(*r.shape[:-1], short.shape[-2], -1)
        return (matrices.mT if swapped else matrices).reshape(*r.shape[:-1], -1)


class Dense(Factored):
    """Writes Jᵀ out, as the yardstick's `by_hand` does, but leaves the blocks apart rather than copy them into one."""

    def __init__(self, xp: Namespace, blocks: list[Block]) -> None:
        super().__init__(xp, blocks)
        outers = (a[..., :, None, :] * d[..., None, :, :] for a, d in blocks)
        self.parts = [outer.reshape(*outer.shape[:-3], -1, outer.shape[-1]) for outer in outers]

    def times(self, x: Array) -> Array:
        first, *others = (piece @ part for piece, part in zip(self.split(x), self.parts, strict=True))
        return sum(others, first)

    def transposed_times(self, r: Array) -> Array:
        return self.xp.concatenate([r @ part.mT for part in self.parts], -1)
