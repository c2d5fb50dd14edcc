#!/usr/bin/env python
"""The same commands as the `stopfirst` script, and Django's own."""

from stopfirst_site.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
