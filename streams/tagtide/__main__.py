from tagtide.cli import main

main()
