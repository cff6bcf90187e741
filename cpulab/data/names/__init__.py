"""Each run's machine, config and date, from its path and its headings.

A name matters only where it tells apart runs that their logs do not (`runs`). What marks a repeat
or restates a load is removed first (`words`). The outermost part that still differs is the machine
(`machines`), and those that differ within a machine are its config (`configs`). A template says all
that outright (`templates`). `reading` takes these steps in turn.
"""
