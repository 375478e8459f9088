from pagewire_cli.main import main

main()
