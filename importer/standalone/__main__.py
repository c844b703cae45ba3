from importer.standalone.cli import main

main(prog_name="importer")
