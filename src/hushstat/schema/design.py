"""The chosen terms, laid side by side as the columns of a matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hushstat.arrays import Floats
from hushstat.errors import HushstatError
from hushstat.layout import Layout
from hushstat.schema.columns import Numeric
from hushstat.schema.formula import expand, identity
from hushstat.schema.quantities import Cells
from hushstat.schema.terms import Term, resolve

if TYPE_CHECKING:
    from hushstat.schema.codebook import Schema


@dataclass(frozen=True)
class Design:
    """The coded columns of a release, the constant left out. `Schema.design` makes one."""

    schema: "Schema"
    """Cut down to these terms and the columns that they need: what a release stores."""
    terms: tuple[Term, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name for term in self.terms for name in term.names)

    @cached_property
    def layout(self) -> Layout:
        quantities = [value for term in self.terms for value in term.quantities]
        return Layout(
            low=np.array([value.low for value in quantities]),
            high=np.array([value.high for value in quantities]),
            factors=tuple(
                tuple(map(self.names.index, term.names))
                for term in self.terms
                if term.quantities[0].indicator
            ),
            weighted=self.schema.weight is not None,
            clustered=self.schema.person is not None,
        )

    def positions(self, term: str) -> list[int]:
        """Return where a term's coded columns are in `names`, however the term is spelled."""
        positions: list[int] = []
        for factors in expand(term):
            found = self._by_identity.get(identity(factors))
            if found is None:
                raise HushstatError(
                    f"The term {':'.join(factors)} is not in the release, "
                    f"which holds {', '.join(held.name for held in self.terms)}."
                )
            if set(factors) != set(found.factors):
                resolve(factors, self.schema.columns)  # refuses C(x) where x is numeric
            positions += map(self.names.index, found.names)
        return positions

    def code(self, cells: Cells, *, censor: bool = True) -> Floats:
        """Turn parsed columns, with no cell missing, into the (coded columns, rows) matrix.

        Numeric columns hold numbers, and categorical ones what `Categorical.code` returns.
        Censored values are finite and within the layout's bounds; uncensored ones need not be.
        """
        values = np.empty((len(self.names), len(next(iter(cells.values())))))
        quantities = (value for term in self.terms for value in term.quantities)
        with np.errstate(all="ignore"):
            for line, value in zip(values, quantities, strict=True):
                value.fill(line, cells, censor)
        return values

    def weights(self, cells: Cells) -> Floats | None:
        """Return each row's censored weight over the upper bound, if the schema has a weight."""
        name = self.schema.weight
        if name is None or not isinstance(column := self.schema.columns[name], Numeric):
            return None
        weights: Floats = np.clip(np.asarray(cells[name], dtype=float), column.low, column.high)
        return weights / column.high

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle as the schema, since the terms hold closures."""
        return type(self.schema).design, (self.schema,)

    @cached_property
    def _by_identity(self) -> dict[frozenset[str], Term]:
        return {identity(term.factors): term for term in self.terms}
