"""Data that sorters dislike. A shape yields about `size` bytes of lines, a block at a time."""

from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

Shape = Callable[[Random, int], Iterator[bytes]]

MIB = 1 << 20
WIDTH = 100
LETTERS = bytes(ord("0") + byte % 64 for byte in range(256))


def letters(random: Random, count: int) -> bytes:
    return random.randbytes(count).translate(LETTERS)


def random_lines(width: int, prefix: bytes = b"") -> Shape:
    """Lines of `width` bytes, the line feed and the prefix included."""
    def blocks(random: Random, size: int) -> Iterator[bytes]:
        count = max(MIB // width, 1)
        for _ in range(max(size // (count * width), 1)):
            if len(prefix) > count:
                tail = width - len(prefix) - 1
                yield b"".join(prefix + letters(random, tail) + b"\n" for _ in range(count))
                continue
            block = bytearray(letters(random, count * width))
            for column, byte in [*enumerate(prefix), (width - 1, ord("\n"))]:
                block[column::width] = bytes([byte]) * count
            yield bytes(block)
    return blocks


def numbered_lines(step: int) -> Shape:
    def blocks(random: Random, size: int) -> Iterator[bytes]:
        tails = [b"%04d%s\n" % (row, letters(random, WIDTH - 13)) for row in range(10000)][::step]
        for block in range(size // (len(tails) * WIDTH))[::step]:
            head = b"%08d" % block
            yield head + head.join(tails)
    return blocks


def two_prefixes(random: Random, size: int) -> Iterator[bytes]:
    """No one prefix is common to a sample of these."""
    for _ in range(size // MIB):
        yield random.choice([b"a", b"b"]) * MIB + letters(random, 15) + b"\n"


def staircase(random: Random, size: int) -> Iterator[bytes]:
    """Each line leaves the common prefix at a place of its own."""
    for _ in range(size // 10000):
        shared = random.randrange(9990)
        yield b"~" * shared + letters(random, 9999 - shared) + b"\n"


def misleading(random: Random, size: int) -> Iterator[bytes]:
    """A pipe is sampled by its first 64 MiB. All that follows them here falls into one bucket."""
    head = min(size // 2, 72 * MIB)
    yield from random_lines(WIDTH)(random, head)
    yield from random_lines(WIDTH, b"Mislead")(random, size - head)


def lopsided(random: Random, size: int) -> Iterator[bytes]:
    """Most bytes are in long lines and most lines are short, so either measure misleads."""
    for _ in range(size // MIB):
        yield letters(random, MIB * 7 // 8) + b"\n"
        yield next(random_lines(8, b"M")(random, 0))[:MIB // 8]


SHAPES: dict[str, Shape] = {
    "random": random_lines(WIDTH),
    "two-byte": random_lines(2),
    "distinct": random_lines(10),
    "one-key": random_lines(WIDTH, b"k" * (WIDTH - 1)),
    "sorted": numbered_lines(1),
    "reversed": numbered_lines(-1),
    "prefix-90": random_lines(WIDTH, b"p" * 90),
    "prefix-1M": random_lines(MIB + 16, b"p" * MIB),
    "two-prefixes": two_prefixes,
    "staircase": staircase,
    "misleading": misleading,
    "lopsided": lopsided,
}


def write_shape(shape: Shape, size: int, path: Path) -> int:
    """Returns the number of lines."""
    count = 0
    with path.open("wb") as file:
        for block in shape(Random(1), size):
            file.write(block)
            count += block.count(b"\n")
    return count
