from mmcrmot.cli.main import main

raise SystemExit(main())
