from weaklink.cli.main import main

main()
