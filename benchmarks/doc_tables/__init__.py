"""The tables of the README and the docs. Each public function makes the table of its name."""
