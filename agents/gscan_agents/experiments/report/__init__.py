"""From result files to one HTML page, and to Markdown, CSV and LaTeX tables."""
