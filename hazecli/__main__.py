from hazecli.cli.main import app

app(prog_name="hazecli")
