"""seaglass train fast"""

import argparse

from seaglass.cli import training_options as shared
from seaglass.core.errors import import_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_pair_options(parser)
    parser.add_argument(
        "--other-style",
        action="append",
        default=[],
        metavar="DATA",
        help="more pairs, whose references have a look that you do not want",
    )
    shared.add_training_options(parser)


def run(args: argparse.Namespace) -> int:
    import_extra("seaglass.training.run", "train", "Training")
    from seaglass.training.fast import FINE_TUNING, FROM_SCRATCH, train_fast

    with shared.session_from(args) as session:
        card = train_fast(
            args.data,
            args.output,
            other_style=args.other_style,
            start_from=args.start_from,
            schedule=shared.schedule_from(args, FINE_TUNING if args.start_from else FROM_SCRATCH),
            validation_share=args.validation_share,
            terms=args.terms,
            session=session,
        )
    return shared.report_model(args, card)
