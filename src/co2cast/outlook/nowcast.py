"""What `Model.nowcast` returns: the tables of the open years, with their figure."""

from typing import TYPE_CHECKING

from co2cast.data.loading import find_region
from co2cast.outlook.open_years import OpenYears

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Nowcast(OpenYears):
    """What `Model.nowcast` returns. Its tables are those of the `nowcast` command, in the table's units."""

    def plot(self, region: str | None = None) -> "Figure":
        """A matplotlib figure of one region's total, and of how the estimate has moved; by default the largest's."""
        from co2cast.reporting.nowcast_figures import nowcast_chart  # matplotlib loads slowly

        return nowcast_chart(self, self.outlook.focus if region is None else find_region(region, self.outlook.places))
