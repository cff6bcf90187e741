"""Names are factors: each run's machine, config and date, from its path and its headings.

Names matter only between runs that their logs do not tell apart (`runs`). What marks a repeat or
restates a load is removed first (`words`). The outermost part that still differs is the machine
(`machines`), and those that differ within a machine are its config (`configs`), unless they look
arbitrary and their runs agree (`factors`). A template says all that outright (`templates`).
`reading` takes these steps in turn.
"""
