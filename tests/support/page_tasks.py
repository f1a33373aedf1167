"""Tasks for the page's workers, which import them by name."""

import os


def process_id(folder, progress):
    return os.getpid()


def spin(folder, progress):
    (folder / "partial").touch()
    progress("spinning", os.getpid(), None)
    while True:
        pass


def crash(folder, progress):
    os._exit(1)
