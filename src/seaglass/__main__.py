from seaglass.cli.main import main

raise SystemExit(main())
