"""Finding the code in an answer: bare, in fences, or between sentences."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator

_FENCE = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+([\w+.-]*+)[ \t]*+$")
_STATEMENT = re.compile(r"(?:def|class|import|from)\s|@|\w++\s*+(?::[^=\n]++)?=")
_DIFF_LINE = re.compile(r"^(?:@@|[+-](?:\s|\w))", re.MULTILINE)
_DEFINITIONS = (
    ast.FunctionDef,
    ast.ClassDef,
    ast.Import,
    ast.ImportFrom,
    ast.Assign,
    ast.AnnAssign,
)


def parse(code: str) -> ast.Module:
    """Raises SyntaxError. Nothing is run. It changes the warning filters, so one thread only."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "it nests too deeply") from None


def bound_names(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def extract_code(answer: str, function: str) -> str:
    """The last full version of the function, with the definitions that it needs from other blocks.

    An answer in which none is found comes back as its last block, to fail for its own reason.
    """
    code = _find_code(answer.removeprefix("\ufeff").replace("\r\n", "\n"), function)
    tree = _tree(code)
    if tree is None or not (body := _without_harm_from_extras(tree.body, function)):
        return code
    try:
        return ast.unparse(ast.Module(body, []))
    except (RecursionError, ValueError):
        return code


def _find_code(text: str, function: str) -> str:
    if _tree(text):
        return text
    text = text.rpartition("</think>")[2]
    defines = re.compile(rf"^[ \t]*+(?:def +{function}\b|{function} *=)", re.MULTILINE)
    blocks = list(_fenced(text))

    def is_version(block: str) -> bool:
        return bool(defines.search(block)) and not _is_excerpt(block, function)

    if not any(map(is_version, blocks)) and (found := defines.search(text)):
        indent = found[0][: -len(found[0].lstrip())]
        blocks += _statements(text, indent)
    versions = list(filter(is_version, blocks)) or list(filter(defines.search, blocks))
    if not versions:
        return blocks[-1] if blocks else text
    others = [block for block in blocks if not defines.search(block)]
    return "\n".join([*_needed(versions[-1], others), versions[-1]])


def _is_excerpt(block: str, function: str) -> bool:
    """Whether a block only talks about the function: a diff, a signature, an outline or a use."""
    tree = _tree(block) or _tree(f"{block}\n    ...") or _tree(f"{block.rstrip()}: ...")
    if tree is None:
        return bool(_DIFF_LINE.search(block))
    own = [statement for statement in tree.body if function in _defined_by(statement)]
    return bool(own) and all(_is_placeholder(statement, function) for statement in own)


def _defined_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    return bound_names(statement)


def _is_placeholder(statement: ast.stmt, function: str) -> bool:
    """Whether a statement that takes the function's name leaves nothing worth testing under it."""
    match statement:
        case ast.Assign(value=ast.Constant()):
            return True
        case ast.Assign(value=ast.Call(func=ast.Name(id=called))):
            return called == function
        case ast.FunctionDef(body=body):
            return any(map(_is_ellipsis, body)) or all(map(_does_nothing, body))
    return False


def _is_ellipsis(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant(value=value)):
            return value is ...
    return False


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name))):
            return name == "NotImplementedError"
    return False


def _without_harm_from_extras(body: list[ast.stmt], function: str) -> list[ast.stmt] | None:
    """The statements, changed so that what follows the function can't fail it; None if no need.

    A later placeholder is dropped. An example may raise, as on a name that it made up, but it
    still runs, since it can't be told from set-up code.
    """
    versions = (
        index
        for index, statement in enumerate(body)
        if function in _defined_by(statement) and not _is_placeholder(statement, function)
    )
    end = next(versions, len(body)) + 1
    needed = {function}
    for statement in body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            needed |= _names_in(statement) - bound_names(statement)
    kept = body[:end]
    for statement in body[end:]:
        defined = _defined_by(statement)
        if not defined & needed:
            ignore = ast.ExceptHandler(ast.Name("Exception"), None, [ast.Pass()])
            kept.append(ast.Try([statement], [ignore], [], []))
        elif not (function in defined and _is_placeholder(statement, function)):
            kept.append(statement)
    return None if kept == body else kept


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _tree(code: str) -> ast.Module | None:
    try:
        return parse(code)
    except SyntaxError:
        return None


def _fenced(text: str) -> Iterator[str]:
    """The blocks of a Markdown text. One that is never closed runs to the end."""
    fence, lines = "", list[str]()
    for line in text.split("\n"):
        found = _FENCE.search(line[-80:])
        if not fence:
            fence, lines = found[1] if found else "", []
        elif found and found[1].startswith(fence) and not found[2] and "#" not in line:
            # Some models close the fence on the last line of the code.
            yield textwrap.dedent("\n".join([*lines, line.rstrip().rstrip(fence[0])]))
            fence = ""
        else:
            lines.append(line)
    if fence:
        yield textwrap.dedent("\n".join(lines))


def _statements(text: str, indent: str) -> list[str]:
    """The definitions that stand at this indent in prose, each with the lines under it."""
    blocks: list[list[str]] = [[]]
    lines: list[str] = []
    for line in text.split("\n"):
        inside = line.startswith(indent) or not line.strip()
        line = line.removeprefix(indent)
        if inside and _STATEMENT.match(line):
            if not (lines and lines[-1].startswith("@")):
                blocks.append(lines := [])
        elif not inside or line[:1] not in " \t)]}#":
            lines = []
        lines.append(line)
    return ["\n".join(block) for block in blocks]


def _needed(code: str, others: list[str]) -> list[str]:
    """The other blocks that define a name which the code, or one of them, reads and lacks."""
    homes = {}
    trees = [_tree(block) for block in others]
    for index, tree in enumerate(trees):
        # A helper that does not parse is still needed, so that its fault is the one reported.
        homes.update(dict.fromkeys(re.findall(r"^def +(\w+)", others[index], re.MULTILINE), index))
        for statement in tree.body if tree else ():
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                homes[statement.name] = index
            elif isinstance(statement, _DEFINITIONS):
                homes.update(dict.fromkeys(bound_names(statement), index))
    needed: set[int] = set()
    pending = [_tree(code)]
    while pending:
        if tree := pending.pop():
            lacking = _names_in(tree) - bound_names(tree)
            more = {homes[name] for name in lacking if name in homes} - needed
            needed |= more
            pending += [trees[index] for index in more]
    return [others[index] for index in sorted(needed)]
