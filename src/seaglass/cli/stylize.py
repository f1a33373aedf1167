"""seaglass stylize SONAR --style IMAGE... -o OUT"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from seaglass.cli.console import add_overwrite, print_json, print_table, progress_bars, say
from seaglass.style.options import COLOURS, GENTLE, StyleOptions


def add_style_options(parser: argparse.ArgumentParser, default: str) -> None:
    add = parser.add_argument_group("style transfer").add_argument
    add(
        "--style",
        action="extend",
        nargs="+",
        metavar="IMAGE",
        help=f"a picture, or glass or material; of several, a vote picks one (default: {default})",
    )
    add(
        "--style-strength",
        "--strength",
        type=float,
        default=StyleOptions.strength,
        metavar="SHARE",
        help=f"of the style loss to remove; the paper's is about {GENTLE} (default: %(default)s)",
    )
    add(
        "--style-scale",
        type=float,
        default=StyleOptions.scale,
        metavar="FACTOR",
        help="enlarge the style's grain, from 0.25 to 4 (default: 1)",
    )
    add(
        "--style-steps",
        type=int,
        default=StyleOptions.most_steps,
        metavar="N",
        help="stop after this many, even short of the strength (default: %(default)s)",
    )
    add(
        "--backbone",
        metavar="FILE",
        help="VGG16 or VGG19, or its Hugging Face name (default: VGG16)",
    )
    add("--device", choices=["auto", "cpu", "cuda"], default="auto")


def style_options(args: argparse.Namespace, colour: str = StyleOptions.colour) -> StyleOptions:
    return StyleOptions(
        args.style_strength, colour, args.style_scale, args.style_steps, args.backbone, args.device
    )


def print_styles(styles: Sequence[dict[str, Any]]) -> None:
    formats = {
        "Style": "{style}",
        "PSNR (dB)": "{psnr_db:.2f}",
        "SSIM": "{ssim:.4f}",
        "Cosine": "{cosine:.5f}",
        "Entropy (bits)": "{entropy_bits:.3f}",
        "Points": "{points:.3g}",
        "Style loss removed": "{loss_removed:z.0%}",
    }
    print_table([*formats], [[cell.format(**row) for cell in formats.values()] for row in styles])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sonar", type=Path, metavar="SONAR", help="a side-scan image or a sonar log")
    add("-o", "--output", type=Path, required=True, metavar="IMAGE")
    choices = "; ".join(f"{name}: {meaning}" for name, meaning in COLOURS.items())
    add(
        "--colour",
        "--color",
        choices=COLOURS,
        default=StyleOptions.colour,
        help=f"{choices} (default: %(default)s)",
    )
    add(
        "--region",
        action="append",
        nargs=2,
        default=[],
        metavar=("MASK", "STYLE"),
        help='another style, or "none", where MASK is white; MASK may be "shadow"',
    )
    add("--fine-style", metavar="IMAGE", help="take the grain from this, and shapes from --style")
    add_style_options(parser, "glass")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from seaglass.jobs.stylize import stylize_file

    with progress_bars() as progress:
        result = stylize_file(
            args.sonar,
            args.output,
            args.style or "glass",
            regions=args.region,
            fine_style=args.fine_style,
            options=style_options(args, args.colour),
            overwrite=args.overwrite,
            progress=progress,
        )
    if args.json:
        print_json(result.summary())
    elif len(result.scores) > 1:
        print_styles(result.summary()["styles"])
    best = result.winner
    say(
        f"Wrote {args.output} in the style of {best.style}: {best.loss_removed:z.0%} of the style "
        f"loss removed, at a PSNR of {best.quality.psnr_db:.1f} dB."
    )
    return 0
