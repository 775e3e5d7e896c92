"""Turns result files into an HTML page, and into Markdown, CSV and LaTeX tables.

`writing.py` has `write_report`. `tables.py` makes the tables, whatever the format, and `page.py`,
`markdown.py`, `spreadsheet.py` and `latex.py` each write one format.
"""
