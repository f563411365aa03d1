"""The co2cast command. Only this module reads argv."""

import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import islice
from typing import Any, NamedTuple

from co2cast.errors import UserError, diagnosis, redacted, unknown


class Command(NamedTuple):
    module: str
    purpose: str
    example: str = ""


COMMANDS = {
    "sweep": Command(
        "sweep",
        "search for a model's best settings, test the winner and register it",
        "data=starter data.region=Norway search.trials=60",
    ),
    "train": Command("train", "test and register one configuration", "model=auto | from=RUN | from=champion"),
    "compare": Command(
        "compare", "test models side by side", "'models=[auto,gp]' 'eval.horizons=[1,3,5]' nested=false"
    ),
    "explain": Command(
        "explain", "show which drivers a model leans on, and which way", "from=champion explain.task=oil_co2_mt"
    ),
    "forecast": Command(
        "forecast", "project the champion, against policy targets", "'scenario=[trend,efficiency]' until=2045"
    ),
    "nowcast": Command(
        "nowcast", "estimate the years since the last inventory, from their months", "data.region=Germany"
    ),
    "score": Command("score", "set the forecasts and nowcasts on record against what happened", "data=starter"),
    "backcast": Command(
        "backcast",
        "find the least change in some levers that meets a target",
        "policy=NAME 'levers=[a,b]' probability=0.66",
    ),
    "report": Command("forecast", "write one HTML page about the champion or a run", "from=RUN out=FOLDER"),
    "reproduce": Command("reproduce", "redo a paper's tables and figures", "paper=sweden data.path=FILE"),
    "runs": Command("runs", "list the runs, best first", "data=starter"),
    "ui": Command("ui", "open the MLflow UI on this workspace", "port=5000"),
    "promote": Command(
        "promote", "make the challenger champion, unless it is worse", "version=3 force=true 'reason=TEXT'"
    ),
    "rollback": Command("promote", "bring the previous champion back", "data=starter"),
    "predict": Command("predict", "print the champion's predictions for a file of drivers", "FILE version=3"),
    "serve": Command("predict", "answer with the champion over HTTP", "port=5001"),
    "validate": Command("validate", "check a dataset against its config", "data=starter"),
}
USAGE = """\
co2cast predicts CO2 emissions, in total and by sector, from a few dozen yearly rows.

usage: co2cast COMMAND [KEY=VALUE ...] [--multirun] [--cfg job] [--help]

  init       make a workspace: co2cast init [DIR]
  data       add, fetch, list, show or restore datasets, or empty cells
{commands}

Start with: co2cast init && co2cast sweep"""
DATA_USAGE = """\
usage: co2cast data add NAME FILE... [KEY=VALUE ...]  import CSV, Excel or Parquet files or URLs
       co2cast data add NAME ROLE=VALUE...            change only the roles
       co2cast data fetch [NAME] [KEY=VALUE ...]      download a source's tables, or take in what NAME's have changed
       co2cast data empty NAME [KEY=VALUE ...]        empty cells: series=a,b  regions=A,B  periods=2024,2025-07
       co2cast data empty NAME projection=SOURCE      remove a source's projections; with origin=YEAR, one edition
       co2cast data list
       co2cast data show NAME [data.region=REGION]    coverage, gaps, jumps and correlations
       co2cast data restore NAME VERSION              bring back an earlier version

An import adds and revises what it covers, and keeps the rest.

data add, what to read:  sheet=A or sheet=[A,B]  series=[a,b]  regions=[SE,Norway]  years=1990-2020
                         where=COLUMN:A+B  sum_over=COLUMN  rename=OLD:NEW
data add, how to read:   region_column=  year_column=  label_columns=[a,b]  decimal=,  encoding=
data add, months:        indicators=[a,b], which are kept by month or quarter; annual=sum or mean makes years
data add, roles:         target=  subtasks=[a,b]  drivers=[a,energy_*]  population=  gdp=
                         parts=[a,b], which are subtasks that sum to the target (derived if it is absent)
                         activities=PART:FUEL+FUEL,PART:FUEL  balances=SUPPLY+SUPPLY:DRIVER+DRIVER
                         emission_factors=INDICATOR:FACTOR, in the total's unit for each unit of the indicator
data add, projections:   a file with the columns source,origin,country,column,year,value,growth is recognised
                         projection=SOURCE reads any other as one; growth=true if its numbers are per cent a year
                         origin=YEAR is the table's last year when it came out, by default today's
data fetch:              source=owid (CO2 by fuel), edgar (by sector), eurostat (Europe, with months), or your own
                         mirror=URL for all files; KEY_url=URL or FILE for one, such as co2_url= or energy_url=
data add and data fetch: replace=true drops the rest of the table; replace=[a,b] only the rest of those series
                         force=true accepts values that seem to be in another unit, or a download that has shrunk
                         remember=true records the addresses given, which must then hold no password or token"""
HYDRA_FLAGS = {
    "-m": 0, "--multirun": 0, "-c": 1, "--cfg": 1, "-p": 1, "--package": 1, "--resolve": 0,
    "-h": 0, "--help": 0, "--hydra-help": 0, "-i": 0, "--info": 0,
}  # fmt: skip


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except UserError as error:
        return _fail(2, str(error), *getattr(error, "__notes__", ()))
    except KeyboardInterrupt:
        return _fail(1, "Interrupted. The same command carries on from here.")
    except BrokenPipeError:  # as in `co2cast predict FILE | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if os.environ.get("CO2CAST_DEBUG"):
            raise
        return _fail(*diagnosis(error))
    return 0


def run() -> None:
    """The console script."""
    for threads in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(threads, "1")  # the arrays are small; cores go to workers
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    sys.exit(main())


def _dispatch(arguments: list[str]) -> None:
    name, *rest = arguments or ["--help"]
    asks_help = bool({"-h", "--help"} & set(rest))
    if name in ("-h", "--help", "help"):
        print(USAGE.format(commands="\n".join(f"  {key:<10} {value.purpose}" for key, value in COMMANDS.items())))
    elif name == "--version":
        print("co2cast", import_module("importlib.metadata").version("co2cast"))
    elif name == "init":
        if asks_help:
            print("usage: co2cast init [DIR]\n\nMakes a workspace, or adds what one lacks. No file is overwritten.")
        else:
            _workflow("init", "init")(*_counted(rest, 0, 1, "init [DIR]"))
    elif name == "data":
        if asks_help or not rest:
            print(DATA_USAGE)
        else:
            _data(*rest)
    elif name in COMMANDS:
        _with_hydra(name, rest)
    else:
        raise unknown("command", name, ["init", "data", *COMMANDS])


def _with_hydra(name: str, arguments: list[str]) -> None:
    from co2cast.project import config, options
    from co2cast.project.workspace import Workspace

    flags, overrides, files = _sorted_out(arguments)
    if not set(flags) - {"-m", "--multirun"}:
        Workspace.find()
        wanted = int(name == "predict")
        _counted(files, wanted, wanted, f"{name}{' FILE' if wanted else ''} [KEY=VALUE ...]")
    command = COMMANDS[name]

    def task(settings: Any) -> None:
        options.require_used(name, settings.overrides)
        if flags:
            print(f"\n=== {' '.join(map(redacted, settings.overrides))}", flush=True)
        with options.in_keys():
            result = _workflow(command.module, name)(settings, *files)
        if name == "predict":
            sys.stdout.write(import_module("co2cast.data.spreadsheet").csv_text(result))
        elif getattr(result, "run_id", ""):
            _workflow("steps.linking", "show_pages")(settings, result.run_id)

    keys = ", ".join(key.rstrip("!") for key in options.KEYS[name])
    about = f"co2cast {name}: {command.purpose}.\n\nFor example: co2cast {name} {command.example}\n\n"
    config.run_with_hydra(task, flags, overrides, f"{about}Of what follows, it uses: {keys}.\n\n")


def _sorted_out(arguments: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Flags, overrides and files, which Hydra wants in that order and users give in any."""
    flags = []
    overrides = []
    files = []
    remaining = iter(arguments)
    for argument in remaining:
        flag = argument.split("=")[0]
        if flag in HYDRA_FLAGS:
            flags += [argument, *islice(remaining, HYDRA_FLAGS[flag] if flag == argument else 0)]
        elif argument.startswith("-"):
            raise UserError(
                f"Unknown flag {flag}. Settings are written KEY=VALUE, as in {flag.lstrip('-')}=...; see --help."
            )
        elif _is_option(argument) or (argument.startswith("~") and "/" not in argument):
            overrides.append(argument)
        else:
            files.append(argument)
    return flags, overrides, files


def _data(action: str, *arguments: str) -> None:
    options = dict(argument.split("=", 1) for argument in arguments if _is_option(argument))
    words = [argument for argument in arguments if not _is_option(argument)]
    if action == "add":
        name, *files = _counted(words, 1 if options else 2, 1000, "data add NAME FILE... [KEY=VALUE ...]")
        from co2cast.workflows.steps.import_options import as_projection, parse, switches

        _workflow("importing", "add")(
            name, *parse(files, options), projection=as_projection(options), **switches(options)
        )
    elif action == "fetch":
        names = _counted(words, 0, 1, "data fetch [NAME] [KEY=VALUE ...]")
        from co2cast.workflows.steps.import_options import SWITCHES, switches

        for key in options:
            if key not in ("source", "mirror", *SWITCHES) and not key.endswith("_url"):
                raise unknown("option", key, ["source", "mirror", *SWITCHES, "KEY_url"])
        _workflow("importing", "fetch")(*names, **options | switches(options))
    elif action == "empty":
        [name] = _counted(words, 1, 1, "data empty NAME [series=a,b] [regions=A,B] [periods=2024,2025-07]")
        from co2cast.workflows.steps.import_options import OF_EDITIONS, editions, selection

        if options.keys() & set(OF_EDITIONS):
            _workflow("importing", "remove_editions")(name, editions(options))
        else:
            _workflow("importing", "empty")(name, **selection(options))
    elif action == "restore":
        _workflow("importing", "restore")(*_counted(list(arguments), 2, 2, "data restore NAME VERSION"))
    elif action == "list":
        _workflow("data_list", "list_datasets")(*_counted(list(arguments), 0, 0, "data list"))
    elif action == "show":
        [name] = _counted(words, 1, 1, "data show NAME")
        settings = import_module("co2cast.project.config").configure(f"data={name}", *filter(_is_option, arguments))
        import_module("co2cast.project.options").require_used("data show", settings.overrides)
        _workflow("data_show", "show")(settings)
    else:
        raise unknown("data command", action, ["add", "fetch", "empty", "list", "show", "restore"])


def _is_option(argument: str) -> bool:
    """KEY=VALUE, and not a path or URL with an equals sign in it."""
    key, equals, _ = argument.partition("=")
    return bool(equals) and ":" not in key and not os.path.exists(argument)  # noqa: PTH110


def _counted(words: list[str], least: int, most: int, usage: str) -> list[str]:
    if not least <= len(words) <= most:
        extra = f"{words[most]!r} is not understood. " if len(words) > most else "Something is missing. "
        raise UserError(f"{extra}Usage: co2cast {usage}")
    return words


def _workflow(module: str, name: str) -> Callable[..., Any]:
    return getattr(import_module(f"co2cast.workflows.{module}"), name)


def _fail(status: int, message: str, *notes: str) -> int:
    print(f"co2cast: {redacted(message)}", *notes, sep="\n", file=sys.stderr)
    return status
