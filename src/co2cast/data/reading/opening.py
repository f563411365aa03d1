"""The files of one import, each fetched and unpacked once."""

from functools import cache

from co2cast.data.reading.fetching import fetch
from co2cast.data.reading.formats import Sheets, sheets_in
from co2cast.data.reading.grid import Grid
from co2cast.data.reading.table import ReadOptions
from co2cast.data.reading.vocabulary import matching
from co2cast.errors import UserError, unknown


class Opener:
    def __init__(self) -> None:
        self._fetched = cache(fetch)
        self._unpacked = cache(lambda address, encoding: sheets_in(*self._fetched(address), encoding))

    def name(self, address: str) -> str:
        """A name for the file that is safe to show."""
        return self._fetched(address)[0]

    def sheets(self, address: str, options: ReadOptions) -> Sheets:
        """All the file's sheets, or the one that the options name."""
        sheets = self._unpacked(address, options.encoding)
        if options.sheet is None or "" in sheets:
            return sheets
        matches = matching(str(options.sheet), sheets)
        if matches:
            return {matches[0]: sheets[matches[0]]}
        raise UserError(f"{self.name(address)}: {unknown('sheet', options.sheet, sheets)}")

    def peek(self, address: str, options: ReadOptions, sheet: str) -> Grid:
        """A sheet's grid, which must not be changed. The next to load the sheet gets it, and parses nothing again."""
        sheets = self._unpacked(address, options.encoding)
        load = sheets[sheet]
        waiting = [load()]
        sheets[sheet] = lambda: waiting.pop() if waiting else load()
        return waiting[0]
