"""OpenMM's compiled functions that take a context. They cannot take Saltus's, so each gets a wrapper that does the work
or refuses by name. With a context of OpenMM's own it calls the original."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import openmm

from .._native import UnsupportedError
from .context import Context

SUBSTITUTES: dict[str, Callable[..., None]] = {
    "updateParametersInContext": lambda self, context: context._update(self),
    "minimize": lambda context, *rest, **named: context._minimise(*rest, **named),
}


def _wrapped(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(*arguments: Any, **named: Any) -> Any:
        if not any(isinstance(each, Context) for each in (*arguments, *named.values())):
            return function(*arguments, **named)
        if function.__name__ not in SUBSTITUTES:
            raise UnsupportedError(f"Saltus does not support {function.__qualname__}.")
        return SUBSTITUTES[function.__name__](*arguments, **named)

    return wrapper


def wrap_all() -> None:
    for owner in openmm.Platform, openmm.LocalEnergyMinimizer, *openmm.Force.__subclasses__():
        for name, member in list(vars(owner).items()) if owner.__module__ == openmm.Force.__module__ else ():
            is_static = isinstance(member, staticmethod)
            function = getattr(owner, name)
            if inspect.isfunction(function) and "context" in function.__code__.co_varnames:
                setattr(owner, name, staticmethod(_wrapped(function)) if is_static else _wrapped(function))
