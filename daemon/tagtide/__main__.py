from tagtide.cli.app import main

main()
