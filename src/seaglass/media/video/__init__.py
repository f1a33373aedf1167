"""Video files and live feeds, through PyAV. Only `formats` can be imported without loading it."""
