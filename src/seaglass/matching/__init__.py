"""Registration of side-scan images. Arrays in, arrays out."""
