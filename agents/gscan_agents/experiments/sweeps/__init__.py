"""Many runs from one TOML file: `plan` reads it, `job` does one run, `runner` does them all."""
