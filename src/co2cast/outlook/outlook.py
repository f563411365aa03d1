"""What `Model.forecast` returns: a forecast's tables, with its figure and its backcast."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from co2cast.data.loading import find_region
from co2cast.outlook.backcast import Backcast, backcast
from co2cast.outlook.forecast import Forecast

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Outlook(Forecast):
    """What `Model.forecast` returns. Its tables are those of the `forecast` command, in the table's units."""

    def backcast(self, policy: str, levers: Sequence[str], probability: float = 0.5) -> Backcast[Self]:
        """The least change in some drivers or sectors, beyond this outlook's one scenario, that meets a target.

        Args:
            policy: The target's name.
            levers: Drivers, and parts of the total. Each leaves its trend by the same points a year.
            probability: How likely meeting it must be.
        """
        return backcast(self, policy, levers, probability)

    def plot(self, region: str | None = None) -> "Figure":
        """A matplotlib figure of one region's total, past and ahead; by default the largest emitter's."""
        from co2cast.reporting.outlook_figures import fan_chart  # matplotlib loads slowly

        if region is None:
            return fan_chart(self)
        chosen = find_region(region, self.places)
        return fan_chart(replace(self, dataset=self.dataset.reporting([chosen])))
