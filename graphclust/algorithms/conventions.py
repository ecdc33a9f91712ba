"""scikit-learn's conventions for a clusterer, without importing it, which takes half a second."""

import inspect
from typing import TYPE_CHECKING, Any, Self

from graphclust.errors import ParameterError
from graphclust.wording import suggest

if TYPE_CHECKING:
    from sklearn.utils import Tags


class Estimator:
    """A constructor stores its arguments under their own names, and does nothing else."""

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {
            name: each.default
            for name, each in inspect.signature(cls).parameters.items()
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        }

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, by name."""
        return {name: getattr(self, name) for name in sorted(self._defaults())}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments."""
        for name in sorted(params.keys() - self._defaults()):
            advice = suggest(name, self._defaults())
            raise ParameterError(f"{type(self).__name__} has no parameter {name!r}. {advice}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults, params = self._defaults(), self.get_params()
        changed = (f"{n}={v!r}" for n, v in params.items() if repr(v) != repr(defaults[n]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import InputTags, Tags, TargetTags

        inputs = InputTags(categorical=True, string=True, allow_nan=True, sparse=True)
        return Tags("clusterer", TargetTags(required=False), input_tags=inputs)

    def _not_fitted(self) -> Exception:
        from sklearn.exceptions import NotFittedError

        return NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
