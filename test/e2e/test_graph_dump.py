"""--dump-graphs: its files, their keys, and what they say."""

import itertools
import json
import re
import shutil

import pytest

from graph_samples import (
    CHAIN,
    HOSTILE_COMMENT,
    HOSTILE_LABEL,
    MATMUL,
    MIXED,
    PAGED_ATTENTION,
    SOFTMAX,
    TWO_KERNELS,
    write,
    write_hostile,
)
from harness import ROOT

# Scripts written for PyPTO's dumps read these.
KEYS = {
    "functions": "kind rawname funcmagic func_magicname functype graphtype hash incasts outcasts rawtensors "
    "tensors operations programs topo dynamic file line",
    "operations": "kind opcode opmagic ioperands ooperands subgraphid latency tile attr op_attr sync_queue "
    "calleehash invoke_info semantic_label file line",
    "tensors": "kind magic rawtensor shape offset validshape dynoffset dynvalidshape nodetype mem_type "
    "mem_id mem_range life_range need_alloc",
    "rawtensors": "kind rawmagic actual_rawmagic rawshape datatype format symbol",
}


def load(path):
    return json.loads(path.read_bytes().decode())


def dump(work, *arguments, emit="execute"):
    work.ptoc(*arguments, f"--emit={emit}", "-o", "/dev/null", "--dump-graphs=dump")
    return load(work.folder / "dump/program.json")


def names_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.mark.parametrize("target", ["a2a3", "a5", "host"])
def test_each_pass_has_its_files(work, target):
    program = dump(work, PAGED_ATTENTION, f"--target={target}")
    listed = [
        line.split()[:2] for line in work.ptoc("--list-passes", f"--target={target}").stdout.splitlines()
    ]
    assert [[entry["name"], entry["stage"]] for entry in program["passes"]] == listed
    last = None
    for number, (name, stage) in enumerate(listed):
        folder = work.folder / f"dump/Pass_{number:02}_{name}"
        before, after = (f"{when}_{number:03}_{name}_paged_attention" for when in ("Before", "After"))
        assert last in (None, (folder / f"{before}.json").read_bytes())
        last = (folder / f"{after}.json").read_bytes()
        kernel, *blocks = json.loads(last)["functions"]
        expected = {f"{after}.json": [kernel, *blocks]}
        assert bool(blocks) == (stage in ("block", "execute"))
        if blocks:
            expected[f"{after}_ROOT.json"] = [kernel]
            expected |= {f"{after}_LEAF_{b['funcmagic']:02}_{b['hash']}.json": [b] for b in blocks}
        assert {path.name: load(path)["functions"] for path in folder.glob("After_*")} == expected
        assert kernel["graphtype"] == {"tensor": 0, "tile": 1}.get(stage, 2)


def keys_in(value):
    if isinstance(value, list):
        return set().union(*map(keys_in, value))
    if not isinstance(value, dict):
        return set()
    return set(value).union(
        *(keys_in(inner) for key, inner in value.items() if key not in ("attr", "region"))
    )


def test_keys_are_those_of_pypto_and_all_documented(work):
    program = dump(work, PAGED_ATTENTION)
    assert program["version"] == "2.0"
    assert program["entryhash"] == program["functions"][0]["hash"]
    for function in program["functions"]:
        for kind, keys in KEYS.items():
            for record in function.get(kind, [function]):
                assert set(keys.split()) <= set(record)
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/graphs.md").read_text()))
    assert keys_in(program) - documented == set()


def test_tensor_graph_says_what_the_source_says(work):
    (kernel,) = dump(work, SOFTMAX, emit="tensor")["functions"]
    tensors, operations = kernel["tensors"], {op["opcode"]: op for op in kernel["operations"]}
    (x,), (y,) = ([tensors[magic] for magic in kernel[side]] for side in ("incasts", "outcasts"))
    assert (x["symbol"], x["nodetype"], x["slot"], y["symbol"], y["nodetype"], y["slot"]) == (
        "x",
        1,
        0,
        "y",
        2,
        1,
    )
    assert (x["shape"], x["dynshape"]) == ([-1, 32, 1, 256], ["$B", 32, 1, 256])
    assert x["mem_type"] == {"asis": "MEM_DEVICE_DDR", "tobe": "MEM_DEVICE_DDR"}
    window = tensors[operations["view"]["ooperands"][0]]
    assert (window["rawtensor"], window["dynoffset"]) == (x["rawtensor"], ["$b", 0, 0, 0])
    assert operations["view"]["from_offset"] == operations["write"]["to_offset"] == ["$b", 0, 0, 0]
    assert operations["write"]["ooperands"] == [y["magic"]]
    assert (operations["exp"]["line"], operations["exp"]["subgraphid"]) == (9, -1)
    assert operations["exp"]["parent"] == operations["for"]["opmagic"]
    assert kernel["dynamic"] == [{"itername": "$b", "begin": 0, "end": "$B", "step": 1}]


def test_a_loop_carries_what_it_updates(work):
    (kernel,) = dump(work, PAGED_ATTENTION, emit="tensor")["functions"]
    carried = [tensor for tensor in kernel["tensors"] if tensor["carried_to"]]
    assert sorted(tensor["symbol"] for tensor in carried) == ["acc", "peak", "total"]
    assert all(kernel["tensors"][t["carried_to"][0]]["rawtensor"] == t["rawtensor"] for t in carried)


def test_the_arms_of_a_branch_do_not_feed_each_other(work):
    source = """kernel k(inout x: f32[8], n: int, out y: f32[8]) {
      y[:] = x
      if n > 0 { x[:] = exp(x) } else { x[:] = abs(x) }
    }"""
    (kernel,) = dump(work, write(work, source), "--passes=", emit="tensor")["functions"]
    inside = [op for op in kernel["operations"] if op["parent"] != -1]
    assert [op["ioperands"] for op in inside if op["opcode"] == "read"] == [kernel["incasts"]] * 2
    assert [op["ooperands"] for op in inside if op["opcode"] == "write"] == [kernel["outcasts"][:1]] * 2


@pytest.mark.parametrize("arguments", [[PAGED_ATTENTION], [MATMUL], MIXED], ids=["paged", "matmul", "mixed"])
def test_tiles_keep_apart_and_each_wait_has_its_set(work, arguments):
    kernel, *blocks = dump(work, *arguments)["functions"]
    assert sorted(callee["id"] for callee in kernel["programs"]) == [block["funcmagic"] for block in blocks]
    # A block that only checks scalars has no tiles.
    tiled = [block for block in blocks if any(raw["mem_range"] for raw in block["rawtensors"])]
    assert len(tiled) >= max(len(blocks) - 1, 1)
    for block in tiled:
        tiles = [raw for raw in block["rawtensors"] if raw["mem_range"]]
        for a, b in itertools.combinations(tiles, 2):
            (low, high), (other_low, other_high) = a["mem_range"], b["mem_range"]
            (first, last), (other_first, other_last) = a["life_range"], b["life_range"]
            meet = low < other_high and other_low < high and first <= other_last and other_first <= last
            assert not (meet and a["memory"] == b["memory"])
        flags = {op["opmagic"]: op["sync_queue"] for op in block["operations"] if op["sync_queue"]}
        waits = [flag for flag in flags.values() if flag["action"] == "wait"]
        assert waits
        for wait in waits:
            ends = {(flags[magic]["from"], flags[magic]["to"]) for magic in wait["set_by"]}
            assert ends == {(wait["from"], wait["to"])}
        sets = {magic for magic, flag in flags.items() if flag["action"] == "set"}
        assert sets == {magic for wait in waits for magic in wait["set_by"]}


def test_workspace_of_dynamic_temporaries(work):
    def homes(*flags):
        workspace = dump(work, write(work, CHAIN), *flags)["kernels"][0]["workspace"]
        assert {(t["bytes"], t["sample_bytes"]) for t in workspace["temporaries"]} == {("256*$T", 65536)}
        assert [t["calls"] for t in workspace["temporaries"]] == [[0, 1], [1, 2], [2, 3], [3, 4]]
        return [temporary["home"] for temporary in workspace["temporaries"]]

    assert homes() == [0, 1, 0, 1]
    assert homes("--no-gm-reuse") == [0, 1, 2, 3]


def test_kernels_share_a_block(work):
    dump(work, write(work, TWO_KERNELS))
    leaves = [path.name for path in (work.folder / "dump").glob("*_insert-frees/After_*_LEAF_*")]
    assert sorted(re.sub(r".*frees_|_\d+\.json", "", name) for name in leaves) == [
        "first_LEAF_00",
        "second_LEAF_00",
    ]


def test_names_of_kernels_cannot_clash_or_be_too_long(work):
    names = ["k", "k_ROOT", "n" * 300, "n" * 301]
    source = "".join(f"kernel {name}(x: f32[8], out y: f32[8]) {{ y[:] = x }}\n" for name in names)
    dump(work, write(work, source))
    roots = (work.folder / "dump").glob("*_insert-frees/After_*_ROOT.json")
    assert sorted(load(path)["functions"][0]["rawname"] for path in roots) == names


def test_users_text_stays_text(work):
    program = dump(work, write_hostile(work))
    assert program["labels"] == [HOSTILE_LABEL]
    (source,) = program["sources"]
    assert source["file"] == '<b>&amp;"\\N\ufffd\x01 注.pto'
    assert source["lines"][0] == {"line": 1, "text": HOSTILE_COMMENT}


def test_a_new_dump_replaces_the_old_one_and_nothing_else(work):
    dump(work, SOFTMAX, "--target=host")
    fresh = work.files()
    shutil.rmtree(work.folder / "dump")
    last = dump(work, PAGED_ATTENTION)["passes"][-1]["folder"]
    own = {"dump/notes.txt": b"mine", f"dump/{last}/mine.json": b"{}", "outside.json": b"{}"}
    for name, contents in own.items():
        (work.folder / name).write_bytes(contents)
    with (work.folder / "dump/.ptoc-graphs").open("a") as manifest:
        manifest.write("../outside.json\nnotes.txt\n")
    dump(work, SOFTMAX, "--target=host")
    assert work.files() == fresh | own
    assert not list((work.folder / "dump").glob("*_place"))


def test_a_failed_compile_leaves_the_dump(work):
    dump(work, SOFTMAX)
    before = names_in(work.folder), work.files()
    for folder in ("dump", "new"):
        work.ptoc(PAGED_ATTENTION, "--passes=tile", f"--dump-graphs={folder}", status=2)
    assert (names_in(work.folder), work.files()) == before


@pytest.mark.parametrize("name", ["dump", "dump/program.json", "dump/Pass_00_{first}"])
def test_a_users_file_is_never_replaced(work, name):
    name = name.format(first=work.ptoc("--list-passes").stdout.split()[0])
    (work.folder / name).parent.mkdir(exist_ok=True)
    write(work, "mine", name)
    before = names_in(work.folder)
    assert "cannot write the graphs to 'dump'" in work.ptoc(SOFTMAX, "--dump-graphs=dump", status=1).stderr
    assert (names_in(work.folder), work.files()) == (before, {name: b"mine"})


def test_run_dumps_too(work):
    run = ["run", "--random-inputs", "--arg=B=1", "--dump-graphs=a/b"]
    work.ptoc(*run, SOFTMAX, "--verify")
    assert load(work.folder / "a/b/program.json")["target"] == "a2a3"
    assert "runs none" in work.ptoc(*run, SOFTMAX, "--reference", status=2).stderr
    assert "needs the source" in work.ptoc(*run, work.module(SOFTMAX, "a2a3"), status=2).stderr
