"""What a browser would show of a page, and turbohtml's Markdown leaves out.

Each module rewrites only the elements that need it, so the library still renders most of a page, at its own speed.
"""
