from mmcrmot.cli.main import main

main()
