"""The `meshcorr` command, and the one place where errors become messages."""

import atexit
import gc
import io
import os
import re
import sys
import warnings
from typing import Any

import click

from meshcorr import __version__
from meshcorr.cli.eval import evaluate
from meshcorr.cli.graph import graph
from meshcorr.cli.info import info
from meshcorr.cli.match import match
from meshcorr.cli.predict import predict
from meshcorr.cli.preprocess import preprocess
from meshcorr.cli.range_maps import range_maps
from meshcorr.cli.reference import reference
from meshcorr.cli.refine import refine
from meshcorr.cli.register import register
from meshcorr.cli.retarget_texture import retarget_texture
from meshcorr.cli.synthesize import synthesize
from meshcorr.cli.train import train
from meshcorr.cli.transfer import transfer
from meshcorr.cli.view import view
from meshcorr.core.errors import MeshcorrError, MeshcorrWarning
from meshcorr.core.memory import keep_freed_memory


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet

    def main(self, *arguments: Any, **options: Any) -> Any:
        # A Windows code page lacks most letters. A name that it cannot spell must not fail a finished command.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper) and (stream.encoding, stream.errors) != (
                "utf-8",
                "surrogateescape",
            ):
                stream.reconfigure(errors="backslashreplace")
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("default", MeshcorrWarning)
            warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
            try:
                return super().invoke(ctx)
            except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
                raise
            except Exception as error:
                if ctx.params["verbose"]:
                    raise
                raise click.ClickException(_describe(error)) from error


def _describe(error: Exception) -> str:
    if isinstance(error, MeshcorrError):
        return str(error)
    if isinstance(error, MemoryError):
        return "the machine ran out of memory; close other programs, or lower --jobs or --size"
    if re.search("CUDA (error: )?out of memory|CUBLAS_STATUS_ALLOC_FAILED", str(error)):  # torch has several classes
        return (
            "the GPU ran out of memory; close other programs that use it, lower --batch or --size, or pass --device cpu"
        )
    if isinstance(error, OSError) and error.filename:
        return f"{os.fsdecode(error.filename)}: {error.strerror}"
    return f"{type(error).__name__}: {error} (run `meshcorr -v ...` for the traceback)"


@click.group(
    cls=_Commands,
    commands=[
        match,
        register,
        retarget_texture,
        transfer,
        view,
        predict,
        reference,
        refine,
        info,
        preprocess,
        train,
        evaluate,
        synthesize,
        range_maps,
        graph,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="meshcorr")
@click.option("-v", "--verbose", is_flag=True, help="Show a traceback with an error.")
def main(verbose: bool) -> None:
    """Dense correspondence between triangle meshes.

    The mesh being worked on always comes first, and a map has one row for each of its vertices.

    \b
    Example:
      meshcorr match scan.ply hero.obj -o map.txt
      meshcorr preprocess MPI-FAUST -o cache
      meshcorr train cache -o monet.model --arch monet --train 0-79
      meshcorr eval cache --model monet.model --curves
    """
    # The libraries make many objects that live until exit, and searching them for cycles slows a short command.
    gc.set_threshold(300_000)
    atexit.register(gc.freeze)
    keep_freed_memory()
