"""What every public class shares: its parameters, and how it is cloned and pickled."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, ClassVar, Self, SupportsIndex, TypeVar

from sklearn.base import BaseEstimator

from . import _new, _pickles
from ._allowed import Allowed
from ._parameters import Parameter

_Class = TypeVar("_Class", bound=type[Any])

_IMMUTABLE = {bool, float, int, str, type(None)}
_PACKAGE_OF: dict[type, str] = {}


class Estimator(BaseEstimator):
    """scikit-learn inspects the constructor for each look at the parameters, which takes as long
    as a small fit. `public` does so once; a user's subclass is left to scikit-learn."""

    _allowed: ClassVar[dict[str, Allowed]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}
    """Both by the names of the parameters, in alphabetical order."""

    def _store_parameters(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's ``locals()`` as attributes."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _valid_parameters(self) -> dict[str, Any]:
        """The parameters by name, each of which is checked."""
        params = {}
        for name, default in self._defaults.items():
            params[name] = value = getattr(self, name, default)
            if value is not default:
                self._allowed[name].check(value, name, type(self).__name__)
        return params

    def _plain_parameters(self) -> dict[str, Any] | None:
        """The parameters by name, if the class is ours and they are all numbers, text or None."""
        if "_defaults" not in vars(type(self)):
            return None
        params = {name: getattr(self, name) for name in self._defaults}
        return params if _IMMUTABLE.issuperset(map(type, params.values())) else None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's parameters by name and, if `deep`, those of any that are estimators."""
        return self._plain_parameters() or dict(super().get_params(deep))

    def __sklearn_clone__(self) -> Self:
        params = self._plain_parameters()
        # Any other private attribute may be one that scikit-learn carries over, such as a request
        # for metadata.
        others = vars(self).keys() - self._defaults.keys() - _pickles.PRIVATE_ATTRIBUTES
        if params is None or any(name[0] == "_" for name in others):
            return super().__sklearn_clone__()  # type: ignore[no-any-return]
        return type(self)(**params)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if (package := _PACKAGE_OF.get(type(self))) is None:
            return super().__reduce_ex__(protocol)
        return _new, (package, type(self).__name__), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        return _pickles.pack(self.__dict__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A parameter that is younger than the pickle has its default.
        self.__dict__.update(self._defaults, **_pickles.unpack(state))


def public(parameters: dict[str, Parameter] | None = None) -> Callable[[_Class], _Class]:
    """Let pickles name a class by the package that exports it, so that its module may change.

    With `parameters`, it also gets the checks and the documentation of those that it takes.
    """

    def decorate(cls: _Class) -> _Class:
        _PACKAGE_OF[cls] = cls.__module__.rpartition("._")[0]
        if parameters is not None:
            defaults = {name: it.default for name, it in inspect.signature(cls).parameters.items()}
            cls._defaults = dict(sorted(defaults.items()))
            cls._allowed = {name: parameters[name].allowed for name in defaults}
            entries = (_entry(name, parameters[name], value) for name, value in defaults.items())
            summary = inspect.cleandoc(cls.__doc__ or "")
            cls.__doc__ = f"{summary}\n\nParameters\n----------\n" + "\n".join(entries)
        return cls

    return decorate


def _entry(name: str, parameter: Parameter, default: Any) -> str:
    body = textwrap.fill(parameter.meaning, 88, initial_indent="    ", subsequent_indent="    ")
    return f"{name} : {parameter.allowed.words}, default={default!r}\n{body}\n"
