from tdtui.cli.main import main

raise SystemExit(main())
