"""Works out an arithmetic expression for `CalculatorBot`, in bounded time and without `eval`."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from rejoinder.rooms.messages import MAX_TEXT_LENGTH

# About 3,900 digits, which fits in a message.
MAX_BITS = 13_000
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}


def calculate(expression: str) -> str | None:
    if len(expression) > MAX_TEXT_LENGTH:
        return None
    try:
        return str(_value(ast.parse(expression.strip(), mode="eval").body))
    except (SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError, MemoryError):
        return None


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value) if type(value) in (int, float, complex):
            result = value
        case ast.UnaryOp(sign, operand):
            result = _OPERATORS[type(sign)](_value(operand))
        case ast.BinOp(first, sign, second) if type(sign) in _OPERATORS:
            left, right = _value(first), _value(second)
            if isinstance(left, int) and isinstance(right, int) and _least_bits(sign, left, right) > MAX_BITS:
                raise OverflowError
            result = _OPERATORS[type(sign)](left, right)
        case _:
            raise ValueError
    if isinstance(result, int) and result.bit_length() > MAX_BITS:
        raise OverflowError
    return result


def _least_bits(sign: ast.operator, left: int, right: int) -> int:
    """Of the result, for the two operators that can make a huge number from small ones."""
    if isinstance(sign, ast.Pow):
        return max(left.bit_length() - 1, 0) * right
    return right if isinstance(sign, ast.LShift) and left else 0
