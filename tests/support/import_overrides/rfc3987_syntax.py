"""Shadows an optional package of jsonschema's, which takes over a second to import.

It checks a format that no notebook uses. ``inferlab.cli.main`` blocks it too.
"""

raise ImportError("rfc3987_syntax is disabled in the tests")
