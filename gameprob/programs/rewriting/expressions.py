"""Takes the calls out of an expression, in the order in which Python makes them, and unrolls its comprehensions.

Whatever has no rule here keeps its calls, and Python runs it as it is.
"""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from copy import copy, deepcopy
from typing import Any

from gameprob.programs.rewriting.blocks import Block, assignment, load
from gameprob.programs.rewriting.layout import MACHINE, Layout, hook

__all__ = ["PURE_METHODS", "Expressions", "has_call"]

_COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp
_FOLDS = (sum, min, max)
_CONSUMERS = (*_FOLDS, any, all, list, tuple, set, frozenset, sorted, Counter)
_PURE = (abs, bool, int, len, max, min, str, sum)
PURE_METHODS = ("count", "endswith", "get", "index", "startswith")
# The fields of a node that Python works out in this order, before anything else.
_OPERANDS: dict[type, tuple[str, ...]] = {
    ast.Attribute: ("value",),
    ast.BinOp: ("left", "right"),
    ast.Call: ("func", "args", "keywords"),
    ast.Compare: ("left", "comparators"),
    ast.List: ("elts",),
    ast.Slice: ("lower", "upper", "step"),
    ast.Subscript: ("value", "slice"),
    ast.Tuple: ("elts",),
    ast.UnaryOp: ("operand",),
}


def has_call(node: ast.AST | None) -> bool:
    """Whether working it out makes a call or runs a loop, other than in the body of a function or of a generator."""
    if node is None or isinstance(node, ast.Lambda | ast.GeneratorExp):
        return False
    return isinstance(node, ast.Call | _COMPREHENSIONS) or any(map(has_call, ast.iter_child_nodes(node)))


def _is_unpacked(node: Any) -> bool:
    return isinstance(node, ast.Starred) or (isinstance(node, ast.keyword) and node.arg is None)


class Expressions(Layout):
    def __init__(self, labels: Iterator[int], place: ast.AST, lookup: Callable[[str], Any]) -> None:
        """`lookup` gives the value of a name that is global or built in, and otherwise None."""
        super().__init__(labels, place)
        self._lookup = lookup

    def value(self, node: Any) -> Any:
        """An equal expression, once the statements that this writes have run. Use it before writing another call."""
        if not has_call(node):
            return node
        if isinstance(node, ast.BoolOp | ast.IfExp):
            return self._branching(node)
        if isinstance(node, ast.NamedExpr):
            self.emit(assignment(node.target.id, self.value(node.value)))
            return load(node.target.id)
        if isinstance(node, _COMPREHENSIONS):
            return self._in_any_order(node, None) if self._may_unroll(node) else node
        if isinstance(node, ast.Dict) and None not in node.keys:
            items = self._in_order([part for item in zip(node.keys, node.values) for part in item])
            return ast.Dict(items[::2], items[1::2])
        if isinstance(node, ast.Call) and self._consumer(node) and self._may_unroll(node.args[0]):
            return self._in_any_order(node.args[0], node)
        if type(node) not in _OPERANDS or (isinstance(node, ast.Compare) and len(node.comparators) > 1):
            return node
        node = self._with_operands(node)
        return self.call(node.func, node.args, node.keywords) if isinstance(node, ast.Call) else node

    def _with_operands(self, node: Any) -> Any:
        fields = {name: getattr(node, name) for name in _OPERANDS[type(node)]}
        operands = [part for own in fields.values() for part in (own if isinstance(own, list) else [own])]
        done, node = iter(self._in_order(operands)), copy(node)
        for name, own in fields.items():
            setattr(node, name, [next(done) for _ in own] if isinstance(own, list) else next(done))
        return node

    def _in_order(self, operands: list[Any]) -> list[Any]:
        """Each that comes before a call is kept in a temporary."""
        done = []
        for k, operand in enumerate(operands):
            is_wrapped = isinstance(operand, ast.Starred | ast.keyword)
            value = self.value(inner := operand.value if is_wrapped else operand)
            if value is not None and any(map(has_call, operands[k + 1 :])):
                if isinstance(operand, ast.Starred):
                    value = ast.List([ast.Starred(value, ast.Load())], ast.Load())
                elif _is_unpacked(operand):
                    value = ast.Dict([None], [value])
                value = self.kept(value, inner)
            if is_wrapped:
                (operand := copy(operand)).value = value
            done.append(operand if is_wrapped else value)
        return done

    def _branching(self, node: ast.BoolOp | ast.IfExp) -> ast.Name:
        result, end = self.variable(self.text(node)), self.new_block()
        if isinstance(node, ast.IfExp):
            self.unless(self.value(node.test), other := self.new_block())
            self.emit(assignment(result, self.value(node.body)))
            self.go(end)
            self.begin(other, is_reached=False)
            last = node.orelse
        else:
            *firsts, last = node.values
            for operand in firsts:
                self.emit(assignment(result, self.value(operand)))
                self.unless(load(result) if isinstance(node.op, ast.And) else ast.UnaryOp(ast.Not(), load(result)), end)
        self.emit(assignment(result, self.value(last)))
        self.begin(end)
        return load(result)

    def each(self, target: ast.expr, items: ast.expr, done: Block) -> Block:
        """Start a `for` loop, and return its head."""
        is_unread = getattr(target, "is_unread", False)
        iterator = self.temporary(hook("rounds" if is_unread else "iter", self.value(items)), items)
        self.begin(head := self.new_block())
        self.stop(is_statement=True)
        self.emit(
            assignment(
                item := self.variable(self.text(target)),
                hook("next", load(iterator), end := ast.Attribute(load(MACHINE), "end", ast.Load())),
            )
        )
        self.unless(ast.Compare(load(item), [ast.IsNot()], [end]), done)
        self.emit(ast.Assign([target], load(item)))
        return head

    def _consumer(self, call: ast.Call) -> Any:
        """The function, if it is a known one that reads all of its one argument, or stops as `any` does."""
        if len(call.args) != 1 or call.keywords or not isinstance(call.args[0], ast.GeneratorExp | ast.ListComp):
            return None
        if isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Constant):
            return list if call.func.attr == "join" else None
        function = self._lookup(call.func.id) if isinstance(call.func, ast.Name) else None
        return function if any(function is known for known in _CONSUMERS) else None

    def _may_unroll(self, node: ast.expr) -> bool:
        """Its variables become ours, so nothing that outlasts it may refer to them."""
        parts = list(ast.walk(node))
        consumed = [node, *(part.args[0] for part in parts if isinstance(part, ast.Call) and self._consumer(part))]
        return not any(
            isinstance(x, ast.Lambda) or (isinstance(x, ast.GeneratorExp) and x not in consumed) for x in parts
        )

    def _is_pure(self, node: Any) -> bool:
        """Whether a comprehension, apart from its first iterable, seems to change nothing."""
        first, *others = node.generators
        for part in (part for own in (node.elt, first.target, *first.ifs, *others) for part in ast.walk(own)):
            if isinstance(part, ast.NamedExpr) or (
                isinstance(part, ast.Attribute | ast.Subscript) and type(part.ctx) is ast.Store
            ):
                return False
            if isinstance(part, ast.Call) and getattr(part.func, "attr", None) not in PURE_METHODS:
                function = self._lookup(part.func.id) if isinstance(part.func, ast.Name) else None
                if not any(function is known for known in _PURE):
                    return False
        return True

    def _in_any_order(self, node: Any, call: ast.Call | None) -> ast.expr:
        """A comprehension, or a call that reads one. If it is pure, items that are in no order give others in none."""

        def in_order() -> Any:
            return self._collected(node) if call is None else self._consumed(call, self._consumer(call))

        if isinstance(node, ast.DictComp) or not self._is_pure(node):
            return in_order()  # type: ignore[no-any-return]
        first, result, end = node.generators[0], self.variable(self.text(call or node)), self.new_block()
        first.iter = load(self.temporary(self.value(first.iter), first.iter))
        source = load(self.temporary(hook("unordered", first.iter), first.iter))
        self.unless(ast.Compare(source, [ast.IsNot()], [ast.Constant(None)]), other := self.new_block())
        listed = ast.ListComp(deepcopy(node.elt), deepcopy(node.generators))
        listed.generators[0].iter = ast.Attribute(source, "items", ast.Load())
        bag = load(self.temporary(hook("bag", source, listed), node))
        function = call.func if call else ast.Attribute(load(MACHINE), "set", ast.Load())
        self.emit(
            assignment(result, bag if isinstance(node, ast.ListComp) and not call else self.call(function, [bag], []))
        )
        self.go(end)
        self.begin(other, is_reached=False)
        self.emit(assignment(result, in_order()))
        self.begin(end)
        return load(result)

    def _unrolled(self, node: Any, take: Callable[[], None]) -> None:
        """Write its loops, and within them whatever `take` writes."""
        first = node.generators[0]
        outer, first.iter = first.iter, ast.Constant(None)
        targets = (part for own in node.generators for part in ast.walk(own.target))
        names = {x.id: self.variable(x.id) for x in targets if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
        for part in ast.walk(node):
            if isinstance(part, ast.Name):
                part.id = names.get(part.id, part.id)
        first.iter = outer
        head = end = self.new_block()
        for loop in node.generators:
            head = self.each(loop.target, loop.iter, head)
            for test in loop.ifs:
                self.unless(self.value(test), head)
        take()
        self.go(head)
        self.begin(end, is_reached=False)

    def _collected(self, node: Any) -> ast.Name:
        kind = {ast.SetComp: "set", ast.DictComp: "dict"}.get(type(node), "list")
        result = load(self.temporary(hook(kind), node))

        def take() -> None:
            if kind == "dict":
                key, item = self._in_order([node.key, node.value])
                self.emit(ast.Assign([ast.Subscript(result, self.kept(key, node.key), ast.Store())], item))
            else:
                item, add = (
                    self.value(node.elt),
                    ast.Attribute(result, "add" if kind == "set" else "append", ast.Load()),
                )
                self.emit(ast.Expr(ast.Call(add, [item], [])))

        self._unrolled(node, take)
        return result

    def _consumed(self, call: ast.Call, consumer: Any) -> ast.expr:
        items: Any = call.args[0]
        if isinstance(items, ast.ListComp) or consumer not in (*_FOLDS, any, all):
            return self.call(call.func, [self._collected(items)], [])
        if consumer in _FOLDS:
            name, parts = ast.Constant(consumer.__name__), self.temporary(ast.Tuple([], ast.Load()), call)
            self._unrolled(
                items, lambda: self.emit(assignment(parts, hook("fold", name, load(parts), self.value(items.elt))))
            )
            return self.call(call.func, [load(parts)], [])
        result, end = self.temporary(ast.Constant(consumer is all), call), self.new_block()

        def take() -> None:
            is_false = ast.UnaryOp(ast.Not(), self.value(items.elt))
            self.emit(assignment(result, ast.UnaryOp(ast.Not(), is_false)))
            self.unless(load(result) if consumer is all else ast.UnaryOp(ast.Not(), load(result)), end)

        self._unrolled(items, take)
        self.begin(end)
        return load(result)
