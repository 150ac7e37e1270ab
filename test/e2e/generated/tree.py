"""A program as a tree of text, and the ways to make one smaller."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Expr:
    """`text` has a `{}` for each child. No element exceeds `bound` in size."""

    text: str
    shape: tuple
    dtype: str
    bound: int
    children: tuple = ()
    whole: bool = True  # Known to be wholly valid.

    def __str__(self):
        return self.text.format(*self.children)

    def simpler(self):
        if self.children:
            yield Expr(f"ones({listed(self.shape)}, {self.dtype})", self.shape, self.dtype, 1)
        for child in self.children:
            if (child.shape, child.dtype) == (self.shape, self.dtype):
                yield child
        yield from with_simpler_child(self)


@dataclass(frozen=True)
class Statement:
    text: str
    children: tuple = ()

    def __str__(self):
        return self.text.format(*self.children)

    def simpler(self):
        return with_simpler_child(self)


@dataclass(frozen=True)
class Block:
    children: tuple

    def __str__(self):
        lines = "\n".join(map(str, self.children)).splitlines()
        return "{\n" + "".join(f"  {line}\n" for line in lines) + "}"

    def simpler(self):
        for i in reversed(range(len(self.children))):
            yield Block(self.children[:i] + self.children[i + 1 :])
        yield from with_simpler_child(self)


def with_simpler_child(node):
    for i, child in enumerate(node.children):
        for other in child.simpler():
            yield replace(node, children=(*node.children[:i], other, *node.children[i + 1 :]))


def listed(items):
    return "[" + ", ".join(map(str, items)) + "]"


def shrunk(node, still_fails, most_tries=1500):
    """Takes simpler trees for as long as one of them fails too."""
    skipped = 0
    for _ in range(most_tries):
        candidate = next((other for i, other in enumerate(node.simpler()) if i == skipped), None)
        if candidate is None:
            break
        if still_fails(candidate):
            node = candidate
        else:
            skipped += 1
    return node
