"""seaglass train tfeat"""

import argparse

from seaglass.cli import training_options as shared
from seaglass.core.errors import import_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="*", metavar="DATA", help="folders of sonar images, beside the simulator's")
    add("--loss", choices=["margin", "ratio"], default="margin", help="(default: %(default)s)")
    add("--margin", type=float, default=1.0, help="of the margin loss (default: %(default)s)")
    add(
        "--negatives",
        choices=["hard", "random"],
        default="hard",
        help="all in the batch that come too near, or any one (default: %(default)s)",
    )
    add("--no-anchor-swap", action="store_true", help="measure negatives from the anchor alone")
    shared.add_training_options(parser)


def run(args: argparse.Namespace) -> int:
    import_extra("seaglass.training.run", "train", "Training")
    from seaglass.training.tfeat import FINE_TUNING, FROM_SCRATCH, train_tfeat
    from seaglass.training.tfeat_objective import TripletLoss

    with shared.session_from(args) as session:
        card = train_tfeat(
            args.data,
            args.output,
            loss=TripletLoss(args.loss, args.margin, not args.no_anchor_swap, args.negatives),
            start_from=args.start_from,
            schedule=shared.schedule_from(args, FINE_TUNING if args.start_from else FROM_SCRATCH),
            terms=args.terms,
            session=session,
        )
    return shared.report_model(args, card)
