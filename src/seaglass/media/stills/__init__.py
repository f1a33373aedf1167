"""One module per photo format, each with `decode(content)` and, except raw, `encode(photo)`.

A decoder raises ValueError with the cause; `media.photo` adds the file's name.
"""
