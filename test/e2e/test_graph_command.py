"""`ptoc graph`: SVG and DOT, its inputs, and its errors. test_graph_page.py opens the page."""

import itertools
import json
import os
import random
import re
from xml.etree import ElementTree

import pytest

from graph_samples import HOSTILE_LABEL, MIXED, PAGED_ATTENTION, SOFTMAX, TWO_KERNELS, write, write_hostile

STAGES = ["tensor", "tile", "block", "execute"]
TENSOR_FIELDS = {"name", "magic", "raw tensor", "slot", "subgraph id", "shape", "valid shape", "rawshape"}
TENSOR_FIELDS |= {"offset", "asis", "tobe", "datatype"}
FIELDS = {
    "incast": TENSOR_FIELDS,
    "outcast": TENSOR_FIELDS,
    "tensor": TENSOR_FIELDS,
    "operation": {"magic", "subgraph id", "shape", "from", "to offset", "label", "source line"},
    "call": {"magic", "subgraph id", "incasts", "outcasts"},
}


def draw(work, *arguments, name="g.svg"):
    work.ptoc("graph", *arguments, "-o", name)
    return (work.folder / name).read_bytes().decode()


def texts_in(element):
    return [text.text or "" for text in element.iterfind(".//{*}text")]


def items_in(svg):
    """The kind, the text and the corners of each node."""
    for group in ElementTree.fromstring(svg).iterfind(".//{*}g[@data-item]"):
        x, y, width, height = (float(group.find("{*}rect").get(key)) for key in ("x", "y", "width", "height"))
        yield group.get("class").split()[1], texts_in(group), (x, y, x + width, y + height)


def assert_nothing_overlaps(svg):
    """Two nodes are apart, unless one is a box around the other."""
    for (kind, _, a), (_, _, b) in itertools.combinations(items_in(svg), 2):
        apart = a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
        assert apart or (kind == "box" and a[0] <= b[0] and a[1] <= b[1] and b[2] <= a[2] and b[3] <= a[3])


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("target", ["a2a3", "a5", "host"])
def test_nodes_show_every_field(work, target, stage):
    svg = draw(work, PAGED_ATTENTION, f"--target={target}", f"--stage={stage}")
    assert ElementTree.fromstring(svg).find("{*}title").text.startswith(f"{stage.title()} Graph")
    items = [item for item in items_in(svg) if item[0] in FIELDS]
    assert {"incast", "outcast", "call" if stage == "execute" else "operation"} <= {item[0] for item in items}
    for kind, texts, _ in items:
        assert FIELDS[kind] <= {text.split(": ")[0] for text in texts}
    assert_nothing_overlaps(svg)


def test_a_tile_shows_its_grid_shape_and_memory(work):
    tiles = [texts for kind, texts, _ in items_in(draw(work, SOFTMAX, "--stage=tile")) if kind == "tensor"]
    assert any({"tile shape: [4, 64]", "grid: 8*$B", "asis: MEM_UB"} <= set(texts) for texts in tiles)


@pytest.mark.parametrize("name", ["g.html", "g.svg", "g.dot"])
def test_a_source_and_its_dump_give_the_same_bytes(work, name):
    work.ptoc(*MIXED, "--emit=execute", "-o", "/dev/null", "--dump-graphs=dump")
    drawings = {draw(work, *arguments, "--stage=tile", name=name) for arguments in (["dump"], MIXED)}
    assert len(drawings) == 1


@pytest.mark.parametrize("stage", STAGES)
def test_graph_text_has_the_stages_from_its_own(work, stage):
    work.ptoc(SOFTMAX, f"--emit={stage}", "-o", "k.ptog")
    assert "e = exp(rows" in draw(work, "k.ptog", name="g.html")
    assert len({draw(work, source, "--stage=block") for source in ("k.ptog", SOFTMAX)}) == 1
    if stage != "tensor":
        assert "there is no Tensor Graph" in work.ptoc("graph", "k.ptog", "--stage=tensor", status=2).stderr


def test_choosing_a_kernel_and_a_block(work):
    source = write(work, TWO_KERNELS)
    assert re.findall(r"Tensor Graph · (\w+)", draw(work, source, name="g.dot")) == ["first", "second"]
    assert re.findall(r"Graph · (\w+)", draw(work, source, "--kernel=second", name="g.dot")) == ["second"]
    assert "Block Graph · vector_0" in draw(work, source, "--block=vector_0", name="g.dot")
    assert "among first, second" in work.ptoc("graph", source, "--kernel=third", status=2).stderr
    assert "among vector_0" in work.ptoc("graph", source, "--block=cube_0", status=2).stderr


def test_the_name_or_format_says_what_to_write(work):
    work.ptoc("graph", SOFTMAX)
    assert work.ptoc("graph", SOFTMAX, "-o", "-").stdout == (work.folder / "softmax.html").read_text()
    assert work.ptoc("graph", SOFTMAX, "--format=dot", "-o", "-").stdout.startswith("digraph")
    assert "end it in .html" in work.ptoc("graph", SOFTMAX, "-o", "g.png", status=2).stderr
    source = write(work, SOFTMAX.read_text(), "k.dot")
    assert "would overwrite the input" in work.ptoc("graph", source, "-o", source, status=2).stderr


def test_users_text_stays_text(work):
    source = write_hostile(work)
    draw(work, source, name="g.dot")
    for svg in (draw(work, source), work.call("dot", "-Tsvg", "g.dot").stdout):
        texts = texts_in(ElementTree.fromstring(svg))
        assert f"label: {HOSTILE_LABEL}" in texts
        assert 'source line: <b>&amp;"\\N\ufffd␁ 注.pto:4' in texts


def test_a_large_graph_is_laid_out_in_bands(work):
    steps = "".join(f"h = exp(h * {i + 2}) - x[t]\n" for i in range(90))
    source = (
        f"kernel k(x: f32[T, 64], out y: f32[T, 64]) {{ for t in loop(T) {{\nh = x[t]\n{steps}y[t] = h }} }}"
    )
    svg = draw(work, write(work, source))
    assert sum(texts[0] == "exp" for _, texts, _ in items_in(svg)) == 90
    assert "arrow data far" in svg
    assert_nothing_overlaps(svg)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "its program 'dot' is not on the PATH"),
        ("echo no plugins >&2; exit 1", "no plugins"),
        ("echo '{}'", "is not the layout that was asked for"),
    ],
)
def test_only_dot_files_need_no_graphviz(work, script, message):
    if script:
        (work.folder / write(work, f"#!/bin/sh\n{script}\n", "dot")).chmod(0o755)
    alone = os.environ | {"PATH": str(work.folder)}
    for name in ("g.html", "g.svg"):
        said = work.call(work.binary, "graph", SOFTMAX, "-o", name, status=1, env=alone).stderr
        assert message in said
        assert "install Graphviz" in said
    work.call(work.binary, "graph", SOFTMAX, "-o", "g.dot", env=alone)
    assert set(work.files()) - {"dot"} == {"g.dot"}


@pytest.fixture
def folder(work):
    work.ptoc(SOFTMAX, "--emit=execute", "-o", "/dev/null", "--dump-graphs=dump")
    return work.folder / "dump"


TILE_GRAPH = "*_partition/Before_*_softmax_rows.json"
DAMAGE = {
    "no index": ("program.json", None, "'dump' is no folder of graphs: it has no program.json"),
    "lost file": (TILE_GRAPH, None, "'dump' is incomplete: it lacks Pass_"),
    "cut short": ("program.json", lambda text: text[:5000], "'dump/program.json' is not JSON"),
    "brackets": ("program.json", lambda _: "[" * 10**6, "nest too deep"),
    "foreign": ("program.json", lambda _: '{"version": "2.0", "functions": []}', "was not written by ptoc"),
    "later": ("program.json", lambda text: text.replace('"2.0"', '"3.0"'), "another release"),
    "lost key": (
        TILE_GRAPH,
        lambda text: text.replace('"opcode"', '"x"'),
        "operations[0] should have the key 'opcode'",
    ),
    "dangling": (
        TILE_GRAPH,
        lambda text: text.replace('"ioperands": [0]', '"ioperands": [999]'),
        "does not exist",
    ),
    "stale": (TILE_GRAPH, lambda text: text.replace('"hash": "', '"hash": "1'), "from another compile"),
    "outside": ("program.json", lambda text: text.replace('"path": "', '"path": "../'), "outside the folder"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_folder_is_refused(work, folder, damage):
    pattern, edit, message = DAMAGE[damage]
    (path,) = folder.glob(pattern)
    if edit:
        path.write_text(edit(path.read_text()))
    else:
        path.unlink()
    assert message in work.ptoc("graph", "dump", "-o", "g.html", status=1).stderr
    assert not (work.folder / "g.html").exists()


def test_a_folder_takes_no_compile_option(work, folder):
    assert "--target needs the source" in work.ptoc("graph", folder, "--target=host", status=2).stderr


def places_in(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else []:
        yield value, key
        yield from places_in(value[key])


def test_no_number_in_a_dump_causes_a_crash(work, folder):
    index, chance = folder / "program.json", random.Random(1)
    program = json.loads(index.read_text())
    places = [(holder, key) for holder, key in places_in(program) if type(holder[key]) is int]
    for _ in range(int(os.environ.get("PTOC_DAMAGED_DUMPS", "25"))):
        changed = [(holder, key, holder[key]) for holder, key in chance.sample(places, 4)]
        for holder, key, _ in changed:
            holder[key] = chance.choice([-2, -1, 0, 1, 7, 2**63 - 1, -(2**63)])
        index.write_text(json.dumps(program))
        work.call("sh", "-c", '"$0" graph dump -o g.html; [ $? -le 1 ]', work.binary)
        for holder, key, old in changed:
            holder[key] = old
