import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from weaklink import __version__
from weaklink.cli import (
    advise,
    clean,
    compare,
    crypto,
    doctor,
    estimate,
    gate,
    image,
    importing,
    listing,
    merge,
    model,
    profile,
    report,
    run,
    schema,
    validate,
)
from weaklink.cli.invocation import ChooseLabs, Invocation
from weaklink.errors import Exit, InputError, WeaklinkError, quoted
from weaklink.streams import say, write_data

# Plain help: drawing it with rich would double the start-up time.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(run.run)
app.command()(estimate.estimate)
app.command("list")(listing.list_shipped)
app.command()(doctor.doctor)
app.command()(clean.clean)
app.command()(image.image)
app.command()(validate.validate)
app.command()(report.report)
app.command()(compare.compare)
app.command()(merge.merge)
app.command()(gate.gate)
app.command("import")(importing.import_config)
app.command()(advise.advise)
app.command()(crypto.crypto)
app.command()(schema.schema)
app.add_typer(profile.app, name="profile")
app.add_typer(model.app, name="model")


def _print_version(asked: bool) -> None:
    if asked:
        write_data(f"weaklink {__version__}\n")
        raise typer.Exit


@app.callback()
def _weaklink(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Measure how fast an OpenVPN set-up is on weak hardware that you do not own."""


def _refuse_garbled(arguments: Sequence[str]) -> None:
    """Names go into reports and databases, which hold only text."""
    for word in arguments:
        if word != word.encode(errors="replace").decode():
            raise InputError(f"{quoted(word)}: this name is not UTF-8. Rename the file.")


def main(
    arguments: Sequence[str] | None = None,
    choose_labs: ChooseLabs | None = None,
    tell_error: Callable[[object], None] = say,
) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    # The fits are tiny, and a BLAS thread pool would spin on the cores that are measuring.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _refuse_garbled(arguments)
        app(arguments, prog_name="weaklink", obj=Invocation(arguments, choose_labs))
    except WeaklinkError as error:
        tell_error(error)
        sys.exit(error.exit_code)
    except OSError as error:
        tell_error(f"{error.filename or 'weaklink'}: {error.strerror or error}")
        sys.exit(Exit.HOST_CANNOT)
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)
