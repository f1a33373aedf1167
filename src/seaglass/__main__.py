from seaglass.cli.main import program

raise SystemExit(program())
