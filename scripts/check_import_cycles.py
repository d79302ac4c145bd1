#!/usr/bin/env python3
"""Prints each import cycle between the Rust source files of a crate, and exits with status 1 if there is one.

    python3 scripts/check_import_cycles.py [CRATE_DIRECTORY]...

The default is every directory in crates/. A file depends on the file that defines an item that it imports or names,
through any re-exports. A type's file depends on each file with an inherent `impl` of that type. `mod` declarations,
`pub use` declarations and `#[cfg(test)]` items add no dependency. Macros are not expanded.
"""

import re
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

TOKEN_PATTERN = re.compile(
    r"""
    (?P<ignored> //[^\n]* | /\*.*?\*/ | [bc]?r(?P<hashes>\#*)".*?"(?P=hashes) | [bc]?"(?:\\.|[^"\\])*"
               | b?'(?:\\.[^']*|[^'\\])' | '\w+ )
    | \w+ | :: | -> | \.\. | \S
    """,
    re.VERBOSE | re.DOTALL,
)
ITEM_KEYWORDS = {"const", "enum", "fn", "static", "struct", "trait", "type", "union"}
BLOCK_KEYWORDS = {"enum", "fn", "impl", "macro_rules", "mod", "struct", "trait", "type", "use"}
CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}"}

ItemPath = tuple[str, ...]
# For each file, the files that it depends on, each with one item that causes the dependency.
Graph = dict[Path, dict[Path, str]]


@dataclass(eq=False)
class Module:
    file: Path
    # Where the files of its submodules are.
    directory: Path
    parent: "Module | None"
    submodules: dict[str, "Module"] = field(default_factory=dict)
    definitions: set[str] = field(default_factory=set)
    imports: dict[str, ItemPath] = field(default_factory=dict)
    glob_imports: list[ItemPath] = field(default_factory=list)
    references: set[ItemPath] = field(default_factory=set)
    inherent_impls: set[ItemPath] = field(default_factory=set)


def tokenize(file: Path) -> list[str]:
    """Returns the tokens of `file` without comments, literals, lifetimes and `#[cfg(test)]` items."""
    matches = TOKEN_PATTERN.finditer(file.read_text(encoding="utf-8"))
    tokens = [match[0] for match in matches if not match["ignored"]]
    kept = []
    index = 0
    while index < len(tokens):
        if tokens[index] == "#" and "".join(tokens[index : index + 8]).startswith(("#[cfg(test)", "#[cfg(all(test,")):
            index = find_item_end(tokens, index)
        else:
            kept.append(tokens[index])
            index += 1
    return kept


def find_group_end(tokens: list[str], start: int) -> int:
    """Returns the index after the bracket that closes the one at `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index] in CLOSING_BRACKETS) - (tokens[index] in CLOSING_BRACKETS.values())
        if depth == 0:
            return index + 1
    return len(tokens)


def find_item_end(tokens: list[str], start: int) -> int:
    """Returns the index after the item, field or statement at `start`."""
    is_item = False
    index = start
    while index < len(tokens) and tokens[index] not in CLOSING_BRACKETS.values():
        token = tokens[index]
        is_item = is_item or token in BLOCK_KEYWORDS
        index = find_group_end(tokens, index) if token in CLOSING_BRACKETS else index + 1
        if token in ("{", ";") or (token == "," and not is_item):
            break
    return index


def parse_use_tree(tokens: list[str]) -> Iterator[tuple[str, ItemPath]]:
    """Yields the bound name, or `*`, and the path of each leaf of a `use` tree that ends in `;`."""
    prefixes: list[ItemPath] = [()]
    segments: list[str] = []
    for token in tokens:
        if token == "{":
            prefixes.append((*prefixes[-1], *segments))
            segments = []
        elif token in (",", "}", ";"):
            if segments:
                path = (*prefixes[-1], *(segments[:-2] if "as" in segments else segments))
                path = path[:-1] if path[-1] in ("self", "*") else path
                yield path[-1] if segments[-1] == "self" else segments[-1], path
            segments = []
            if token == "}":
                prefixes.pop()
        elif token != "::":
            segments.append(token)


def parse_inherent_impl(tokens: list[str], start: int) -> ItemPath:
    """Returns the type in the `impl` header after `start`, or `()` if it implements a trait."""
    header = []
    depth = 0
    for token in tokens[start + 1 : tokens.index("{", start)]:
        if token == "where":
            break
        depth += (token == "<") - (token == ">")
        if depth == 0 and token.isidentifier() and token != "dyn":
            header.append(token)
    return () if "for" in header else tuple(header)


def parse_submodule(parent: Module, tokens: list[str], start: int) -> int:
    """Adds the module whose `mod` keyword is at `start`, and returns the index after it."""
    name = tokens[start + 1]
    directory = parent.directory / name
    end = find_item_end(tokens, start)
    if tokens[start + 2] == "{":
        submodule = parent.submodules.setdefault(name, Module(parent.file, directory, parent))
        parse_module(submodule, tokens[start + 3 : end - 1])
    else:
        file = directory.with_suffix(".rs")
        parent.submodules[name] = load_module(file if file.exists() else directory / "mod.rs", directory, parent)
    return end


def parse_module(module: Module, tokens: list[str]) -> None:
    tokens = [";", *tokens, ";", ";"]
    depth = 0
    index = 1
    while index < len(tokens) - 2:
        previous, token, following = tokens[index - 1 : index + 2]
        end = index + 1
        depth += (token in CLOSING_BRACKETS) - (token in CLOSING_BRACKETS.values())
        if token == "use" and following != "<":
            end = tokens.index(";", index) + 1
            for name, path in parse_use_tree(tokens[index + 1 : end]):
                if name == "*":
                    module.glob_imports.append(path)
                    continue
                module.imports[name] = path
                if previous not in ("pub", ")"):
                    module.references.add(path)
        elif token == "mod" and depth == 0:
            end = parse_submodule(module, tokens, index)
        elif token == "impl" and previous in (";", "{", "}", "]"):
            module.inherent_impls.add(parse_inherent_impl(tokens, index))
        elif previous in ITEM_KEYWORDS or tokens[max(index - 2, 0)] == "macro_rules":
            if depth == 0:
                module.definitions.add(token)
        elif token.isidentifier() and previous not in (".", "::"):
            while tokens[end] == "::" and tokens[end + 1].isidentifier():
                end += 2
            # A lone lowercase name that is not called is taken for a local variable or a field.
            if token[0].isupper() or following in ("::", "(", "!"):
                module.references.add(tuple(tokens[index:end:2]))
        index = end


def load_module(file: Path, directory: Path, parent: Module | None) -> Module:
    module = Module(file, directory, parent)
    parse_module(module, tokenize(file))
    return module


def resolve_path(
    module: Module, path: ItemPath, visited: frozenset[tuple[Module, ItemPath]] = frozenset()
) -> Module | None:
    """Returns the module that defines the item at `path`, or None for a module, an external item or a local name."""
    if not path or (module, path) in visited or len(visited) > 64:
        return None
    visited |= {(module, path)}
    name = path[0]
    rest = path[1:]
    if name == "crate":
        return resolve_path(module.parent, path, visited) if module.parent else resolve_path(module, rest, visited)
    if name == "super":
        return module.parent and resolve_path(module.parent, rest, visited)
    if name == "self":
        return resolve_path(module, rest, visited)
    if rest and name in module.submodules:
        return resolve_path(module.submodules[name], rest, visited)
    if name in module.definitions:
        return module
    if name in module.imports:
        return resolve_path(module, module.imports[name] + rest, visited)
    candidates = (resolve_path(module, prefix + path, visited) for prefix in module.glob_imports if prefix[0] != name)
    return next(filter(None, candidates), None)


def build_graph(root_file: Path) -> Graph:
    graph: Graph = {}
    modules = [load_module(root_file, root_file.parent, None)]
    for module in modules:
        modules.extend(module.submodules.values())
        for path in sorted(module.references):
            if (definer := resolve_path(module, path)) and definer.file != module.file:
                graph.setdefault(module.file, {}).setdefault(definer.file, f"uses {'::'.join(path)}")
        for path in sorted(module.inherent_impls):
            if (definer := resolve_path(module, path)) and definer.file != module.file:
                graph.setdefault(definer.file, {}).setdefault(module.file, f"has an impl of {path[-1]}")
    return graph


def find_shortest_cycle(graph: Graph, start: Path) -> list[Path]:
    """Returns the files of a shortest cycle through `start`, or an empty list."""
    routes = deque([[start]])
    visited = set()
    while routes:
        route = routes.popleft()
        for dependency in graph.get(route[-1], {}):
            if dependency == start:
                return route
            if dependency not in visited:
                visited.add(dependency)
                routes.append([*route, dependency])
    return []


def describe_cycles(crate_directory: Path) -> Iterator[str]:
    """Yields a shortest cycle through each file that is on one."""
    for pattern in ("src/lib.rs", "src/main.rs", "tests/*/main.rs"):
        for root_file in sorted(crate_directory.glob(pattern)):
            graph = build_graph(root_file)
            cycles = {frozenset(cycle): cycle for file in sorted(graph) if (cycle := find_shortest_cycle(graph, file))}
            for cycle in cycles.values():
                edges = zip(cycle, cycle[1:] + cycle[:1], strict=True)
                lines = [f"  {source} {graph[source][target]} in {target}" for source, target in edges]
                yield "\n".join(["import cycle:", *lines])


def main() -> None:
    directories = [Path(argument) for argument in sys.argv[1:]] or sorted(Path("crates").glob("*/"))
    if not directories or not all((directory / "Cargo.toml").exists() for directory in directories):
        sys.exit("expected directories that contain Cargo.toml, or the repository root as the working directory")
    cycles = [cycle for directory in directories for cycle in describe_cycles(directory)]
    for cycle in cycles:
        print(cycle)
    sys.exit(1 if cycles else 0)


if __name__ == "__main__":
    main()
