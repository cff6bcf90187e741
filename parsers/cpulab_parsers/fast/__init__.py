"""Shortcuts through long logs. The line parser is the reference for both, and makes every decision.

`repeats` passes over lines that differ only in their numbers from one that the line parser has
just ignored, as those of iostat do.

`rows` reads long interval logs in bulk. Write 0 for every digit, and a million interval lines fall
into a few thousand *shapes*. No grammar tells one digit from another, so all lines of a shape have
their fields in the same places. The open run is asked once where those are (`Run.bulk_layout`), and
Arrow then cuts each field out of all the lines at once. There is thus no second grammar to keep in
step with the first.
"""
