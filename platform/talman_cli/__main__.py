from talman_cli.main import main

main(prog_name="talman")
