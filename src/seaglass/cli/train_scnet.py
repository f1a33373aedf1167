"""seaglass train scnet"""

import argparse
from dataclasses import replace

from seaglass.cli import training_options as shared
from seaglass.core.errors import import_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_pair_options(parser)
    parser.add_argument(
        "--preset",
        choices=["cpu", "paper"],
        default="cpu",
        help="cpu: the shipped model's recipe. paper: the published one, which needs a GPU to "
        "finish within a day (default: %(default)s)",
    )
    parser.add_argument(
        "--variant",
        choices=["full", "no-spatial", "no-channel", "plain"],
        default="full",
        help="which normalisations to leave out (default: %(default)s)",
    )
    parser.add_argument(
        "--distil",
        action="append",
        default=[],
        metavar="DIR",
        help="photos with no references, to be restored by fast and learned from",
    )
    parser.add_argument(
        "--vgg", metavar="WEIGHTS", help="VGG16 for the paper's loss: a file or a hub name"
    )
    shared.add_training_options(parser)


def run(args: argparse.Namespace) -> int:
    import_extra("seaglass.training.run", "train", "Training")
    from seaglass.training.scnet import DEFAULT_VGG, PRESETS, checkpoint_steps, train_scnet

    with shared.session_from(args) as session:
        card = train_scnet(
            args.data,
            args.output,
            preset=args.preset,
            variant=args.variant,
            distil=args.distil,
            vgg=args.vgg or DEFAULT_VGG,
            start_from=args.start_from,
            schedule=shared.schedule_from(args, PRESETS[args.preset]),
            validation_share=args.validation_share,
            terms=args.terms,
            session=replace(session, checkpoint_steps=checkpoint_steps(args.preset)),
        )
    return shared.report_model(args, card)
