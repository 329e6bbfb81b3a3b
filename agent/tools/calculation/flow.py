"""Follows the inputs through a piece of code, to see whether what it prints depends on them."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum

from agent.tools.calculation.literals import called

DATA_NAMES = {"passages", "tables", "whole_tables"}
COPYING_CALLS = {"str", "repr", "int", "float", "round", "abs", "format", "number", "Decimal", "date", "list"}
STORING_CALLS = {"append", "extend", "add", "update", "insert", "setdefault"}


class Origin(IntEnum):
    LABEL = 0  # text, or nothing
    MADE_UP = 1  # a value that no input has touched
    COPIED = 2
    DERIVED = 3


class Flow:
    """It ignores the order of statements: a name has the best origin that it is ever given."""

    def __init__(self, tree: ast.Module, inputs: Collection[ast.AST]) -> None:
        self._tree, self._inputs = tree, inputs
        self._names: dict[str, Origin] = defaultdict(lambda: Origin.LABEL)
        assigned = {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        self._names.update(dict.fromkeys(DATA_NAMES - assigned, Origin.DERIVED))
        self._functions = {node.name: node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
        self._printed: dict[ast.expr, Origin] = {}
        self._changed = True
        while self._changed:
            self._changed = False
            self._visit(tree, Origin.LABEL, "")

    def printed(self) -> dict[ast.expr, Origin]:
        last = self._tree.body[-1] if self._tree.body else None
        if isinstance(last, ast.Expr) and called(last.value) != "print":
            self._print([last.value], Origin.LABEL)
        return self._printed

    def _visit(self, node: ast.AST, control: Origin, function: str) -> None:
        """`control` is the origin of the conditions and loops around the node, as for a count."""
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
                for target, value in zip(targets, values, strict=False):
                    self._give(target, max(self._of(value), control))
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    self._give(target, max(self._of(value), control))
            case ast.AnnAssign(target=target, value=ast.expr() as value) | ast.NamedExpr(target, value):
                self._give(target, max(self._of(value), control))
            case ast.AugAssign(target=target, value=value):
                self._give(target, max(self._computed([target, value]), control))
            case ast.For(target=target, iter=value) | ast.comprehension(target=target, iter=value):
                self._give(target, self._of(value))
                control = max(control, self._deciding(value))
            case ast.If(test=test) | ast.While(test=test):
                control = max(control, self._deciding(test))
            case ast.FunctionDef(name=function):
                pass
            case ast.Return(value=ast.expr() as value):
                self._give(ast.Name(function), max(self._of(value), control))
            case ast.Call():
                self._call(node, control)
        for child in ast.iter_child_nodes(node):
            self._visit(child, control, function)

    def _call(self, call: ast.Call, control: Origin) -> None:
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        if called(call) == "print":
            self._print(call.args, control)
        elif called(call) in self._functions:
            for parameter in self._functions[called(call)].args.args:
                self._give(ast.Name(parameter.arg), self._best(arguments))
        elif called(call) in STORING_CALLS:
            self._give(call.func, max(self._best(arguments), control))

    def _print(self, values: Iterable[ast.expr], control: Origin) -> None:
        for value in (part for whole in values for part in _parts(whole)):
            origin = self._of(value)
            # A label that a comparison chose is the result of that comparison.
            self._printed[value] = max(origin, control) if origin == Origin.LABEL else origin

    def _give(self, target: ast.expr, origin: Origin) -> None:
        match target:
            case ast.Name(name) if origin > self._names[name]:
                self._names[name], self._changed = origin, True
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                for part in parts:
                    self._give(part, origin)
            case ast.Subscript(value=inner) | ast.Attribute(value=inner) | ast.Starred(value=inner):
                self._give(inner, origin)
            case ast.Call(func=inner):
                self._give(inner, origin)

    def _of(self, node: ast.AST) -> Origin:
        if node in self._inputs:
            return Origin.COPIED
        match node:
            case ast.Constant(value):
                return Origin.LABEL if value is None or isinstance(value, str) else Origin.MADE_UP
            case ast.Name(name):
                return self._names[name]
            case ast.BinOp(ast.Constant(str()), ast.Mult()):
                return Origin.LABEL
            case ast.BinOp(left, ast.Sub() | ast.Div(), right) if ast.dump(left) == ast.dump(right):
                return Origin.MADE_UP
            case ast.BinOp(left, ast.Mult(), right) if "0" in (ast.unparse(left), ast.unparse(right)):
                return Origin.MADE_UP
            case ast.Call() if called(node) in ("today", "now"):
                return Origin.COPIED
            case ast.Call() if called(node) not in COPYING_CALLS:
                origin = self._computed(ast.iter_child_nodes(node))
                return origin if called(node) in ("join", *self._functions) else max(origin, Origin.MADE_UP)
            case ast.BinOp() | ast.Compare():
                return self._computed(ast.iter_child_nodes(node))
        return self._best(ast.iter_child_nodes(node))

    def _best(self, nodes: Iterable[ast.AST]) -> Origin:
        return max(map(self._of, nodes), default=Origin.LABEL)

    def _computed(self, operands: Iterable[ast.AST]) -> Origin:
        best = self._best(operands)
        return Origin.DERIVED if best == Origin.COPIED else best

    def _deciding(self, condition: ast.expr) -> Origin:
        return Origin.DERIVED if self._of(condition) >= Origin.COPIED else Origin.LABEL


def _parts(value: ast.expr) -> Iterator[ast.expr]:
    """The things that one argument of `print` shows side by side."""
    match value:
        case (
            ast.JoinedStr(values=parts)
            | ast.Tuple(elts=parts)
            | ast.List(elts=parts)
            | ast.Dict(values=parts)
        ):
            for part in parts:
                yield from _parts(part)
        case ast.FormattedValue(value=inner) | ast.BinOp(ast.Constant(str()), ast.Mod(), inner):
            yield from _parts(inner)
        case ast.Call(func=ast.Attribute(ast.Constant(str()), "format"), args=parts) if parts:
            yield from _parts(ast.Tuple(parts))
        case _:
            yield value
