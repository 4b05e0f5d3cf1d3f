from adaptd.cli.app import main

main(prog_name="adaptd")
