from framemeter.cli.main import main

main()
