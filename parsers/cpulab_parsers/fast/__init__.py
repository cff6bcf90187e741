"""The fast path for long interval logs. The line parser is its reference.

Write 0 for every digit, and a million interval lines fall into a few thousand *shapes*. No grammar
tells one digit from another, so all lines of a shape have their fields in the same places. The
open run is asked once where those are (`Run.layout`), and Arrow then cuts each field out of all
the lines at once. There is thus no second grammar to keep in step with the first.

The line parser still reads each line that has no layout, and the first and last row of each
stretch between such lines. It therefore makes every decision about where runs begin and end.
"""
