"""The `scenekit` command. Subcommands come from the registry, and import the library only when they run."""

import click

from scenekit.errors import SceneKitError, suggestion
from scenekit.registry import plugins, require_command

__all__ = ["main"]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(plugins().commands.specs)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        require_command(cmd_name)
        if cmd_name not in plugins().commands.specs:
            ctx.fail(f"no such command {cmd_name!r}; {suggestion(cmd_name, self.list_commands(ctx))}")
        return plugins().commands.load(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(spec.name, spec.description) for spec in plugins().commands])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SceneKitError as error:
            raise click.ClickException(str(error)) from None
        except KeyboardInterrupt as stop:
            click.echo(f"\nStopped{': ' * bool(str(stop))}{stop}", err=True)
            raise SystemExit(130) from None
        except MemoryError:
            raise click.ClickException("there is not enough memory for this; try less at once") from None
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="scenekit-core", prog_name="scenekit")
def main() -> None:
    """Furnish rooms: from a floor plan to a 3D room."""
