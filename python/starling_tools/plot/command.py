"""Draw a snapshot, a film, the history of a run, its power spectra or its groups.

starling-tools plot snap_0010.hdf5     writes snap_0010.png
starling-tools plot snap_*.hdf5        writes the film snap.gif
starling-tools plot .                  writes history.png, from the logs in that directory
starling-tools plot power_spectra      writes power_spectra.png
starling-tools plot groups_*.hdf5      writes mass_function.png
"""

import argparse
import math
from pathlib import Path

import numpy as np
from matplotlib.animation import FuncAnimation, writers

from starling_tools import figures
from starling_tools.arguments import between, whole
from starling_tools.errors import UserError
from starling_tools.plot import galaxy, history, maps, profiles, statistics
from starling_tools.plot.snapshot import TYPES, Snapshot

_FILM_WRITERS = {".gif": "pillow", ".webp": "pillow", ".mp4": "ffmpeg"}


def _types(text: str) -> list[str]:
    """By name, or by the number that a snapshot has for it."""
    known = {name: name for name in TYPES} | {str(number): name for name, number in TYPES.items()}
    known |= {"dm": "dark", "dark_matter": "dark"}
    words = text.lower().replace(",", " ").split()
    if not words or not set(words) <= set(known):
        raise argparse.ArgumentTypeError(f"{text} is not a list of some of {', '.join(TYPES)}")
    return [known[word] for word in words]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", type=Path, nargs="+", metavar="INPUT", help="snapshots, catalogues, spectra or a folder")
    figures.add_output_argument(parser, "png, pdf, svg or jpg; for a film, gif, webp or mp4")
    add("--kind", choices=("projection", "slice", "profile", "galaxy"), help="(default: what suits the snapshot)")
    add("--types", type=_types, default=(), metavar="LIST", help=f"a panel for each, of {','.join(TYPES)}")
    add("--field", choices=maps.FIELDS, help="of a map (default: density, speed for a vortex, material for planets)")
    add("--axis", choices=tuple("xyz"), default="z", help="the line of sight (default: %(default)s)")
    add("--centre", type=between(-math.inf), nargs=3, metavar=("X", "Y", "Z"), help="in the snapshot's units")
    add("--width", type=between(0), metavar="W", help="of a map, likewise")
    add("--pixels", type=whole(16, 4096), default=512, metavar="N", help="across a map (default: %(default)s)")
    add("--fps", type=between(0.1, 100), default=5, help="of a film (default: %(default)s)")


def _view(snapshots: list[Snapshot], options: argparse.Namespace) -> maps.View:
    last = snapshots[-1]
    if last.dimension == 1 or (last.dimension == 2 and options.axis != "z"):
        raise UserError(f"{last.path} is {last.dimension}D and has no such map. Try --kind=profile.")
    centre = np.array(options.centre) if options.centre else last.centre
    sides = np.max([maps.usual_sides(snapshot, centre) for snapshot in (snapshots[0], last)], axis=0)
    if options.width:
        if not 1e-9 < options.width / sides.max() < (4 if last.periodic else 1e9):
            raise UserError(f"--width is out of all proportion to the particles' extent, {sides.max():.3g}.")
        sides = np.full(3, options.width)
    problem = profiles.PROBLEMS.get(last.case or "")
    is_cut_open = (problem is not None and last.matter[0].is_gas) or bool(last.materials)
    field = options.field or (problem.field if problem else last.usual_field)
    sliced = last.dimension == 3 and (options.kind == "slice" or (options.kind is None and is_cut_open))
    return maps.View(centre, sides, "xyz".index(options.axis), sliced, field, options.pixels)


def _picture(snapshot: Snapshot, options: argparse.Namespace) -> None:
    output = figures.check_output(options.output or snapshot.path.with_suffix(".png"))
    is_plain = not (options.kind or options.field or options.types or options.axis != "z")
    if options.kind == "galaxy" or (is_plain and snapshot.forms_stars and not snapshot.periodic):
        centre = np.array(options.centre) if options.centre else None
        return figures.save(galaxy.draw(Snapshot(snapshot.path), centre, options.width, options.pixels), output)
    kind = options.kind or ("profile" if snapshot.dimension == 1 else None)
    parts = [] if kind == "profile" else maps.having_field(snapshot, options.field or snapshot.usual_field)
    has_profile = kind == "profile" or (kind is None and snapshot.case in profiles.PROBLEMS)
    columns = len(parts) + has_profile
    figure = figures.new_figure(6.5 * columns, 5.6)
    panels = figure.subfigures(1, columns, squeeze=False)[0]
    for panel, matter in zip(panels, parts, strict=False):
        view = _view([snapshot], options)
        image = maps.render(snapshot, matter, view)
        maps.draw(panel.subplots(), snapshot, matter, view, image, maps.colour_scale([image]))
    if has_profile:
        profiles.draw(panels[-1], snapshot, np.array(options.centre) if kind and options.centre else None)
    figure.suptitle(snapshot.date)
    figures.save(figure, output)


def _film(paths: list[Path], options: argparse.Namespace) -> None:
    usual = paths[0].with_name((paths[0].stem.rpartition("_")[0] or "film") + ".gif")
    output = figures.check_output(options.output or usual, tuple(_FILM_WRITERS))
    writer = _FILM_WRITERS[output.suffix.lower()]
    if not writers.is_available(writer):
        raise UserError(f"{output} needs {writer}. Install it, or name a .gif.")
    if options.kind in ("profile", "galaxy"):
        raise UserError(f"A film shows maps. Give one snapshot for a {options.kind}.")
    paths = sorted(paths, key=lambda path: Snapshot(path).time)
    first = Snapshot(paths[0], options.types)
    view, parts = (
        _view([first, Snapshot(paths[-1], options.types)], options),
        maps.having_field(first, options.field or first.usual_field),
    )

    dates, frames = [], []
    for path in paths:  # One snapshot's particles are in memory at a time.
        snapshot = Snapshot(path, first.types)
        present = maps.having_field(snapshot, view.field)
        if (snapshot.box != first.box).any():
            raise UserError(f"{snapshot.path} and {first.path} are not of the same run.")
        dates.append(snapshot.date)
        frames.append([maps.render(snapshot, matter, view) for matter in present])

    figure = figures.new_figure(6.5 * len(parts), 5.6)
    panels = figure.subplots(1, len(parts), squeeze=False)[0]
    scales = [maps.colour_scale(images) for images in zip(*frames, strict=True)]
    shown = [
        maps.draw(axes, first, matter, view, image, scale)
        for axes, matter, image, scale in zip(panels, parts, frames[0], scales, strict=True)
    ]

    def show(frame: int) -> tuple[()]:
        figure.suptitle(dates[frame])
        for artist, image, scale in zip(shown, frames[frame], scales, strict=True):
            artist.set_data(maps.pixels_of(image, scale))
        return ()

    show(0)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # Or the frames would jitter.
    FuncAnimation(figure, show, len(frames)).save(output, writer, fps=options.fps, dpi=90)
    print(output)


def run(options: argparse.Namespace) -> None:
    first = options.inputs[0]
    for path in options.inputs:
        path.stat()
    if spectra := statistics.spectra_in(options.inputs):
        output = figures.check_output(options.output or spectra[0].absolute().parent.with_suffix(".png"))
        figures.save(statistics.draw_spectra(spectra), output)
    elif all(map(statistics.is_catalogue, options.inputs)):
        output = figures.check_output(options.output or first.with_name("mass_function.png"))
        figures.save(statistics.draw_mass_function(options.inputs), output)
    elif len(options.inputs) > 1:
        _film(options.inputs, options)
    elif first.is_dir():
        output = figures.check_output(options.output or first / "history.png")
        figures.save(history.draw(first), output)
    else:
        _picture(Snapshot(first, options.types), options)
