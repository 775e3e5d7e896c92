"""From a description of data to the data: `load`, its cache, and downloads."""
