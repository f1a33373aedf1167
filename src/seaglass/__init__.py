"""Restore underwater photos and video; match and mosaic side-scan sonar."""

# Each name in __init__.pyi loads on first use, so that a photo job never imports GDAL or torch.
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
